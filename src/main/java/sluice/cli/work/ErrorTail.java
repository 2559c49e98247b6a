package sluice.cli.work;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;

/** Passes a program's standard error on, and keeps the end of it. */
final class ErrorTail {
    /** The server keeps the first 1,000 characters of a reason, and a note of a timeout may follow these. */
    private static final int KEPT_CHARS = 900;

    private static final int KEPT_BYTES = 8192;

    private byte[] tail = new byte[0];

    void copy(InputStream from, PrintStream to) {
        byte[] chunk = new byte[KEPT_BYTES];
        try (from) {
            for (int count = from.read(chunk); count >= 0; count = from.read(chunk)) {
                keep(chunk, count);
                to.write(chunk, 0, count);
            }
        } catch (IOException e) {
            // The program has been ended, and what it wrote before is kept.
        }
    }

    private synchronized void keep(byte[] chunk, int count) {
        int old = Math.min(tail.length, KEPT_BYTES - count);
        tail = ByteBuffer.allocate(old + count)
                .put(tail, tail.length - old, old)
                .put(chunk, 0, count)
                .array();
    }

    synchronized String text() {
        String text = new String(tail, UTF_8).strip();
        return text.substring(Math.max(0, text.length() - KEPT_CHARS));
    }
}
