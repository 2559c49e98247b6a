package sluice.http.rest;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** A reply too large for memory. Writing blocks until the client has taken it, so it is not for the event loop. */
public final class Download extends OutputStream {
    private static final int CHUNK_BYTES = 256 << 10;
    private static final int SMALL_BYTES = 8 << 10;
    private static final long STALL_MS = 60_000;

    /** Two rounds of stalled readers still leave a scrape most of Prometheus's default 10 s. */
    private static final long STALL_WHILE_OTHERS_WAIT_MS = 2000;

    private static final long CHECK_EVERY_MS = 100;

    private final ReplyStream stream;
    private final String contentType;
    private Buffer chunk = Buffer.buffer();
    private BooleanSupplier othersWait = () -> false;

    Download(ReplyStream stream, String contentType) {
        this.stream = stream;
        this.contentType = contentType;
    }

    @Override
    public void write(int oneByte) {
        chunk.appendByte((byte) oneByte);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        if (chunk.appendBytes(bytes, from, length).length() >= CHUNK_BYTES) {
            send();
        }
    }

    /** While this holds, a client that has stalled is given up on soon. It is asked on the writer's thread. */
    public void yieldWhile(BooleanSupplier othersWait) {
        this.othersWait = othersWait;
    }

    /** Waits for the client to take what has been written, unless that is little: nothing would count it after the end. */
    public void drain() throws IOException {
        if (chunk.length() > SMALL_BYTES) {
            send();
        }
    }

    private void send() throws IOException {
        CompletableFuture<Void> taken = stream.write(contentType, chunk);
        for (long waitedMs = 0; !isDone(taken); ) {
            waitedMs += CHECK_EVERY_MS;
            if (waitedMs >= (othersWait.getAsBoolean() ? STALL_WHILE_OTHERS_WAIT_MS : STALL_MS)) {
                throw new IOException("The client has stopped reading.");
            }
        }
        chunk = Buffer.buffer(chunk.length());
    }

    private static boolean isDone(CompletableFuture<Void> write) throws IOException {
        try {
            write.get(CHECK_EVERY_MS, TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException notYet) {
            return false;
        } catch (ExecutionException e) {
            throw new IOException("The client has gone.", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("The server is stopping.", e);
        }
    }

    /** On the event loop. */
    public Future<Reply> end(AsyncResult<?> writing) {
        if (writing.succeeded()) {
            return stream.end(contentType, chunk);
        }
        stream.abort();
        return Future.failedFuture(writing.cause());
    }
}
