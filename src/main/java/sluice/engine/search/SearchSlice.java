package sluice.engine.search;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import sluice.queue.Queue;
import sluice.queue.delivery.MessageId;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.group.DeliveryState;
import sluice.queue.group.Group;
import sluice.queue.log.Chunk;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.progress.Failure;

/** One bounded step of a search for messages. Runs on the shard's thread. */
final class SearchSlice {

    private static final int MAX_BYTES = 512 << 10;

    private static final int MAX_SCANNED = 500;

    /** Each of these may need a chunk of its own from the disk. */
    private static final int MAX_INDEXED = 20;

    private static final int MAX_PER_DEDUPE_ID = 1000;

    private final Queue queue;
    private final MessageLog log;
    private final MessageQuery query;
    private final Collection<Group> judged;
    private final List<MessageFinder.Found> found = new ArrayList<>();
    private @Nullable Chunk chunk;
    private long bytes;
    private long scanned;
    private long gone;

    SearchSlice(Queue queue, MessageQuery query) {
        this.queue = queue;
        this.query = query;
        log = queue.log();
        judged = query.group() == null
                ? queue.groups().all()
                : List.of(queue.groups().get(query.group()));
    }

    MessageFinder.Listing run(long from, int limit) {
        if (query.id() != null) {
            return visitAll(offsetsOfId(query.id(), from), limit);
        }
        long start = query.sinceMs() > 0 ? Math.max(from, log.offsetAtWallTime(query.sinceMs())) : from;
        if (query.key() != null) {
            return visitAll(log.offsetsOf(query.key(), start, MAX_INDEXED + 1), limit);
        }
        long offset = candidate(start);
        for (; offset < log.next() && hasRoom(limit, MAX_SCANNED); offset = candidate(offset + 1)) {
            visit(offset);
        }
        return listing(offset < log.next() ? offset : null);
    }

    private List<Long> offsetsOfId(String text, long from) {
        NavigableSet<Long> offsets = new TreeSet<>(queue.offsetsOfDedupeId(text, MAX_PER_DEDUPE_ID));
        MessageId id = MessageId.parse(text.strip());
        if (id != null && id.equals(queue.idOf(id.offset())) && id.offset() < log.next()) {
            offsets.add(id.offset());
        }
        return List.copyOf(offsets.tailSet(from));
    }

    private MessageFinder.Listing visitAll(List<Long> offsets, int limit) {
        for (long offset : offsets) {
            if (!hasRoom(limit, MAX_INDEXED)) {
                return listing(offset);
            }
            visit(offset);
        }
        return listing(null);
    }

    /** Leaps over what is finished when only unfinished messages are wanted, since that is most of a long log. */
    private long candidate(long from) {
        if (from >= log.next() || !query.wantsOnlyUnfinished()) {
            return log.nextHeld(from);
        }
        return judged.stream()
                .map(Group::progress)
                .mapToLong(progress -> progress.nextUnfinished(Math.max(from, progress.floor())))
                .min()
                .orElse(log.next());
    }

    private boolean hasRoom(int limit, int mostScanned) {
        return found.size() < limit && scanned < mostScanned && bytes < MAX_BYTES;
    }

    private void visit(long offset) {
        scanned++;
        if (!query.statuses().isEmpty()
                && judged.stream()
                        .noneMatch(
                                group -> query.statuses().contains(group.view().status(offset)))) {
            return;
        }
        StoredMessage message = log.contains(offset) ? read(offset) : deadLetter(offset);
        if (message == null) {
            gone++;
            return;
        }
        bytes += message.message().weight();
        if (query.accepts(message)) {
            Map<String, DeliveryState> standings = new LinkedHashMap<>();
            queue.groups()
                    .all()
                    .forEach(group ->
                            standings.put(group.spec().name(), group.view().standing(offset)));
            found.add(new MessageFinder.Found(queue.idOf(offset), message, standings));
        }
    }

    private StoredMessage read(long offset) {
        if (chunk == null || offset > chunk.lastOffset()) {
            chunk = log.glance(offset);
        }
        return chunk.message(offset);
    }

    private @Nullable StoredMessage deadLetter(long offset) {
        DeadLetterOperations.Selection only = new DeadLetterOperations.Selection(new TreeSet<>(Set.of(offset)), null);
        return queue.groups().all().stream()
                .flatMap(group -> group.deadLetters().list(only, offset, 1).letters().stream())
                .findFirst()
                .map(Failure::copy)
                .orElse(null);
    }

    private MessageFinder.Listing listing(@Nullable Long next) {
        return new MessageFinder.Listing(found, next, scanned, gone);
    }
}
