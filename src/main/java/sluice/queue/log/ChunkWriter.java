package sluice.queue.log;

import sluice.record.ByteWriter;
import sluice.setting.Units;

/** Fills one {@link Chunk}. */
final class ChunkWriter {
    static final int FULL_BYTES = 64 * 1024;

    private final ByteWriter table = new ByteWriter(32);
    final ByteWriter messages;
    private int count;
    private long lastArrivalMs;
    private long minEventTimeMs = Long.MAX_VALUE;
    private long maxEventTimeMs;
    private long earliestExpiryMs = Units.INFINITE;

    /** @param messages empty, and free again after {@link #finish} */
    ChunkWriter(ByteWriter messages) {
        this.messages = messages;
    }

    /** Returns the bytes that the message takes. The summary holds in wall time and in shard time. */
    int add(StoredMessage message, long arrivalMs) {
        int before = messages.size();
        message.write(messages);
        int bytes = messages.size() - before;
        table.putVar(arrivalMs - lastArrivalMs).putVar(bytes);
        count++;
        lastArrivalMs = arrivalMs;
        long shiftMs = arrivalMs - message.receivedAtMs();
        minEventTimeMs = Math.min(minEventTimeMs, message.eventTimeMs() + Math.min(0, shiftMs));
        maxEventTimeMs = Math.max(maxEventTimeMs, message.eventTimeMs() + Math.max(0, shiftMs));
        if (message.expiresAtMs() != Units.INFINITE) {
            earliestExpiryMs = Math.min(earliestExpiryMs, message.expiresAtMs() + Math.min(0, shiftMs));
        }
        return bytes;
    }

    int bytes() {
        return messages.size();
    }

    byte[] finish(long endPosition) {
        ByteWriter summary = new ByteWriter(32)
                .putVar(count)
                .putVar(endPosition)
                .putVar(minEventTimeMs)
                .putVar(maxEventTimeMs - minEventTimeMs)
                .putVar(earliestExpiryMs == Units.INFINITE ? 0 : earliestExpiryMs);
        return new ByteWriter(summary.size() + table.size() + messages.size())
                .putRaw(summary)
                .putRaw(table)
                .putRaw(messages)
                .toBytes();
    }
}
