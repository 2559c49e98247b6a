package sluice.queue.log;

import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.MessageFormat;
import sluice.setting.Units;

/**
 * A message with what its queue learned on admitting it.
 *
 * @param eventTimeMs when it was published, unless the queue read a usable time from the message
 */
public record StoredMessage(
        long offset,
        long receivedAtMs,
        long eventTimeMs,
        @Nullable String key,
        @Nullable String dedupeId,
        Lane lane,
        Message message) {

    private static final int EVENT_TIME = 1;
    private static final int KEY = 2;
    private static final int DEDUPE_ID = 4;
    private static final int LANE = 8;

    /** When its MQTT Message Expiry Interval runs out; {@link Units#INFINITE} without one. */
    public long expiresAtMs() {
        return message.expiresAtMs(receivedAtMs);
    }

    /** The bytes that it counts for against a queue's limit. */
    public int storedBytes() {
        ByteWriter out = new ByteWriter(message.weight());
        write(out);
        return out.size();
    }

    /** Writes all but the offset and the arrival time, which the container holds. */
    public void write(ByteWriter out) {
        boolean ownTime = eventTimeMs != receivedAtMs;
        boolean ownLane = lane.priority() != Lane.ORDINARY || !lane.tenant().isEmpty();
        out.putByte((ownTime ? EVENT_TIME : 0)
                | (key != null ? KEY : 0)
                | (dedupeId != null ? DEDUPE_ID : 0)
                | (ownLane ? LANE : 0));
        if (ownLane) {
            out.putByte(lane.priority()).putText(lane.tenant());
        }
        if (ownTime) {
            out.putVar(eventTimeMs);
        }
        if (key != null) {
            out.putText(key);
        }
        if (dedupeId != null) {
            out.putText(dedupeId);
        }
        MessageFormat.write(message, out);
    }

    public static StoredMessage read(long offset, long receivedAtMs, ByteReader in) {
        int flags = in.getByte();
        Lane lane = readLane(flags, in);
        return new StoredMessage(
                offset,
                receivedAtMs,
                (flags & EVENT_TIME) != 0 ? in.getVar() : receivedAtMs,
                (flags & KEY) != 0 ? in.getText() : null,
                (flags & DEDUPE_ID) != 0 ? in.getText() : null,
                lane,
                MessageFormat.read(in));
    }

    /** The lane comes first, so that indexing a backlog need not decode its messages. */
    static Lane readLane(int flags, ByteReader in) {
        return (flags & LANE) != 0 ? new Lane(in.getByte(), in.getText()) : Lane.DEFAULT;
    }
}
