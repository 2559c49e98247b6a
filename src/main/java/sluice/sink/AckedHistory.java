package sluice.sink;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.engine.Engine;
import sluice.engine.search.MessageFinder;
import sluice.engine.search.MessageQuery;
import sluice.queue.delivery.Delivery;
import sluice.queue.mark.Status;

/**
 * Tells a writer that overwrites which later messages its group had acked before the writer was opened. A retry that
 * outlasts a restart is then known to be older. Each part of a queue is read once. Blocks the sink's threads.
 */
final class AckedHistory {
    private record Group(int queueId, int groupId) {}

    private static final int PAGE = 1000;

    private final MessageFinder finder;
    private final ZoneId zone;

    /** The writer knows of what each group has acked from this offset on. */
    private final Map<Group, Long> knownFrom = new HashMap<>();

    AckedHistory(Engine engine) {
        finder = new MessageFinder(engine.shards());
        zone = engine.settings().zone();
    }

    synchronized <T> void tell(Writer<T> writer, String groupName, List<Delivery> batch) throws Exception {
        for (List<Delivery> ofPart : batch.stream()
                .collect(Collectors.groupingBy(delivery -> delivery.id().queueId()))
                .values()) {
            tellOfPart(writer, groupName, ofPart);
        }
    }

    private <T> void tellOfPart(Writer<T> writer, String groupName, List<Delivery> batch) throws Exception {
        Delivery first = batch.get(0);
        Group group = new Group(first.receipt().queueId(), first.receipt().groupId());
        long known = knownFrom.getOrDefault(group, Long.MAX_VALUE);
        long oldest = batch.stream()
                .mapToLong(delivery -> delivery.stored().offset())
                .min()
                .orElseThrow();
        MessageQuery acked = new MessageQuery(null, null, 0, groupName, Set.of(Status.ACKED), null, null);
        for (Long from = oldest; from != null && from < known; ) {
            MessageFinder.Listing page = finder.findInPartOf(first.id(), first.queue(), acked, from, PAGE)
                    .join();
            List<T> written = new ArrayList<>();
            long expanded = 0;
            for (MessageFinder.Found found : page.messages()) {
                if (expanded >= BatchWrite.MAX_EXPANDED_BYTES) {
                    writer.wereWritten(written);
                    written = new ArrayList<>();
                    expanded = 0;
                }
                try {
                    written.add(writer.encode(
                            new Delivery(
                                    first.queue(),
                                    found.id(),
                                    found.message(),
                                    1,
                                    first.receipt(),
                                    false,
                                    first.asEnvelope()),
                            zone));
                    expanded += writer.expandedBytes(written.get(written.size() - 1));
                } catch (BadMessage ignored) {
                    // It was written under other settings, so it says nothing about the rows of these.
                }
            }
            if (!written.isEmpty()) {
                writer.wereWritten(written);
            }
            from = page.next();
        }
        knownFrom.put(group, Math.min(known, oldest));
    }
}
