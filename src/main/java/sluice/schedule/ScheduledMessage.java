package sluice.schedule;

import sluice.message.Message;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.MessageFormat;

/**
 * A message that waits to be published.
 *
 * @param deliverAtMs by what the system clock says now
 * @param refusal why it was refused when it came due; empty if it has not been
 * @param progress which shards have taken it although another refused, in the publisher's form; empty if none has
 */
public record ScheduledMessage(ScheduleId id, long deliverAtMs, Message message, String refusal, byte[] progress) {
    static ScheduledMessage read(ScheduleId id, long deliverAtMs, byte[] value) {
        ByteReader in = new ByteReader(value);
        Message message = MessageFormat.readWhole(in);
        return new ScheduledMessage(id, deliverAtMs, message, in.getText(), in.getBytes());
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(message.weight());
        MessageFormat.writeWhole(message, out);
        return out.putText(refusal).putBytes(progress).toBytes();
    }

    public boolean isOverdue() {
        return !refusal.isEmpty();
    }

    public boolean isPartlyPublished() {
        return progress.length > 0;
    }
}
