package sluice.queue.dedupe;

import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** A message that was stored under a dedupe id. */
public record Seen(long payloadHash, long atMs, long offset) {
    /** Stands for a message that a damaged disk has lost. */
    static final Seen LOST = new Seen(0, 0, 0);

    static Seen read(ByteReader in) {
        return new Seen(in.getLong(), in.getVar(), in.getVar());
    }

    ByteWriter write(ByteWriter out) {
        return out.putLong(payloadHash).putVar(atMs).putVar(offset);
    }
}
