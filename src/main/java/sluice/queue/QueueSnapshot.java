package sluice.queue;

import java.util.List;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.spec.QueueSpec;

/**
 * A queue and its groups at one moment.
 *
 * @param id that of its first part
 * @param retentionMs the retention in force: the queue's own, or else the shared one
 * @param lastWriteMs 0 if nothing has arrived
 * @param parts those that the other figures add up, offsets included
 */
public record QueueSnapshot(
        int id,
        QueueSpec spec,
        long firstOffset,
        long nextOffset,
        long messages,
        long bytes,
        long retentionMs,
        long lastWriteMs,
        QueueTotals totals,
        List<GroupSnapshot> groups,
        List<Part> parts) {
    public record Part(int index, int shard, long nextOffset, long messages, long bytes) {}
}
