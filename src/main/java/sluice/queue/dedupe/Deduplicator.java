package sluice.queue.dedupe;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.Sender;
import sluice.queue.log.MessageLog;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardContext;

/**
 * Remembers the ids and payloads of a queue's recent messages. Ids are written in generations as long as the window, so
 * that they expire by the range.
 *
 * <p>Nearly every id is used once, and a generation's {@link IdIndex} holds that first use. Any further use, with another
 * payload or origin, is a row. So rows are read only for an id that the index has.
 */
public final class Deduplicator {
    public enum Verdict {
        NEW,
        DUPLICATE,
        /** The id is known, with other payloads. */
        CONFLICT
    }

    /**
     * @param origin a hash of the sender and topic within which the id counts; null if it counts across the queue
     * @param earlier the message that this one repeats or conflicts with
     * @param indexed whether the newest generation's index has the id
     */
    public record Check(
            String id,
            @Nullable Long origin,
            long payloadHash,
            Verdict verdict,
            @Nullable Seen earlier,
            boolean indexed) {}

    /**
     * @param index null if an earlier release began the generation, and stored every id as a row
     * @param withoutOrigins whether release 0.1.0 began it, which stored every id without its origin
     */
    private record Generation(long beganMs, @Nullable IdIndex index, boolean withoutOrigins) {}

    /** A generation that may have rows for an id, and the id's first use if the generation has an index. */
    private record Holder(Generation generation, IdLog.@Nullable Entry first) {}

    /** In the stored list of generations, it stands before those of release 0.1.0. */
    private static final long END_OF_CURRENT_FORMAT = 0;

    private final ShardContext context;
    private final Records records;
    private final int queueId;
    private final DedupeMemory memory;
    private final MessageLog log;

    /** The newest first. */
    private final List<Generation> generations = new ArrayList<>(0);

    public Deduplicator(ShardContext context, int queueId, DedupeMemory memory, MessageLog log) {
        this.context = context;
        this.queueId = queueId;
        this.memory = memory;
        this.log = log;
        records = context.records();
    }

    public void load() {
        List<Long> stored = storedGenerations(records, queueId);
        int endOfCurrentFormat = stored.indexOf(END_OF_CURRENT_FORMAT);
        for (int i = 0; i < stored.size(); i++) {
            if (i != endOfCurrentFormat) {
                IdIndex index = new IdIndex(records, memory, queueId, stored.get(i));
                generations.add(new Generation(stored.get(i), index.load() ? index : null, i > endOfCurrentFormat));
            }
        }
    }

    /** @param perOrigin whether the id counts only among the messages of one sender and topic */
    public Check check(String statedId, boolean perOrigin, Message message, long sinceMs) {
        // Half a surrogate pair is stored as "?", and the id must equal what is read back.
        String id = new String(statedId.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
        long hash = hash(message.payload());
        Long origin = perOrigin ? originOf(message) : null;
        List<Holder> holders = holders(id);
        if (holders.isEmpty()) {
            return new Check(id, origin, hash, Verdict.NEW, null, false);
        }
        boolean indexed =
                holders.get(0).first() != null && holders.get(0).generation().equals(generations.get(0));
        Seen latest = find(holders, id, origin, null, message, sinceMs);
        Seen same = (latest != null && latest.payloadHash() == hash) ? latest : null;
        if (same == null
                && (latest != null
                        || holders.get(holders.size() - 1).generation().withoutOrigins())) {
            same = find(holders, id, origin, hash, message, sinceMs);
        }
        return same != null
                ? new Check(id, origin, hash, Verdict.DUPLICATE, same, indexed)
                : new Check(id, origin, hash, latest == null ? Verdict.NEW : Verdict.CONFLICT, latest, indexed);
    }

    /**
     * Stores what the last check found new. The id's own row, or failing that its entry in the index, always holds its
     * latest payload; an earlier one moves to a row under its hash.
     */
    public void remember(Check check, long offset, long windowMs, long nowMs) {
        IdIndex index = generations.isEmpty() ? null : generations.get(0).index();
        boolean indexed = check.indexed();
        if (index == null || index.isFull() || nowMs - generations.get(0).beganMs() >= windowMs) {
            index = beginGeneration(nowMs);
            indexed = false;
        }
        long generation = generations.get(0).beganMs();
        if (check.earlier() != null) {
            put(key(generation, check.id(), check.origin(), check.earlier().payloadHash()), check.earlier());
        }
        Seen seen = new Seen(check.payloadHash(), nowMs, offset);
        if (indexed) {
            put(key(generation, check.id(), check.origin(), null), seen);
        } else {
            index.add(new IdLog.Entry(check.id(), check.origin(), seen));
        }
    }

    private IdIndex beginGeneration(long nowMs) {
        long beganMs = generations.isEmpty()
                ? nowMs
                : Math.max(nowMs, generations.get(0).beganMs() + 1);
        IdIndex index = new IdIndex(records, memory, queueId, beganMs);
        index.create(context.secrets().getAsLong());
        generations.add(0, new Generation(beganMs, index, false));
        saveGenerations();
        return index;
    }

    /** The offsets of the messages still remembered under an id, from at most so many rows of each generation. */
    public List<Long> offsetsOf(String id, int limit) {
        NavigableSet<Long> offsets = new TreeSet<>();
        for (Holder holder : holders(id)) {
            if (holder.first() != null && !holder.first().seen().equals(Seen.LOST)) {
                offsets.add(holder.first().seen().offset());
            }
            records.scanPrefix(key(holder.generation().beganMs(), id, null, null), limit)
                    .forEach(row -> offsets.add(seen(row.value()).offset()));
        }
        return List.copyOf(offsets);
    }

    /** Drops the ids of a queue's messages at these offsets, and rebuilds its indexes, of which any record may be lost. */
    public static void repair(Records records, int queueId, DedupeMemory memory, LongPredicate lostOffsets) {
        records.forEach(Kind.DEDUPE.key().putInt(queueId).toBytes(), row -> {
            if (lostOffsets.test(seen(row.value()).offset())) {
                records.delete(row.key());
            }
        });
        storedGenerations(records, queueId)
                .forEach(beganMs -> new IdIndex(records, memory, queueId, beganMs).repair(lostOffsets));
    }

    /** Drops the generations whose every id was seen before a time. */
    public void expire(long beforeMs, long lastArrivalMs) {
        long endedMs = lastArrivalMs;
        int before = generations.size();
        for (Iterator<Generation> each = generations.iterator(); each.hasNext(); ) {
            Generation generation = each.next();
            if (endedMs < beforeMs) {
                each.remove();
                records.deletePrefix(rowsOf(generation.beganMs()).toBytes());
                if (generation.index() != null) {
                    generation.index().delete();
                }
            }
            endedMs = generation.beganMs();
        }
        if (generations.size() < before) {
            saveGenerations();
        }
    }

    /** Writes what is still only in memory. */
    public void save() {
        forEachIndex(IdIndex::save);
    }

    /** Gives back its share of the shard's memory. It must not be used again. */
    public void close() {
        forEachIndex(IdIndex::close);
    }

    private void forEachIndex(Consumer<IdIndex> action) {
        for (Generation generation : generations) {
            if (generation.index() != null) {
                action.accept(generation.index());
            }
        }
    }

    private List<Holder> holders(String id) {
        List<Holder> holders = new ArrayList<>();
        for (Generation generation : generations) {
            IdLog.Entry first =
                    generation.index() == null ? null : generation.index().find(id);
            if (first != null || generation.index() == null) {
                holders.add(new Holder(generation, first));
            }
        }
        return holders;
    }

    private @Nullable Seen find(
            List<Holder> holders,
            String id,
            @Nullable Long origin,
            @Nullable Long hash,
            Message message,
            long sinceMs) {
        for (Holder holder : holders) {
            long generation = holder.generation().beganMs();
            Seen seen = get(key(generation, id, origin, hash));
            IdLog.Entry first = holder.first();
            if (seen == null && hash == null && first != null && Objects.equals(first.origin(), origin)) {
                seen = first.seen().equals(Seen.LOST) ? null : first.seen();
            }
            if (seen == null && origin != null && holder.generation().withoutOrigins()) {
                seen = get(key(generation, id, null, hash));
                seen = (seen != null && mayShareOrigin(seen, message)) ? seen : null;
            }
            if (seen != null) {
                return seen.atMs() > sinceMs ? seen : null;
            }
        }
        return null;
    }

    /** An id without an origin is judged by its message, for as long as the log holds that. */
    private boolean mayShareOrigin(Seen seen, Message message) {
        if (!log.contains(seen.offset())) {
            return true;
        }
        Message earlier = log.read(seen.offset()).message();
        Sender sender = message.sender();
        return earlier.topic().equals(message.topic())
                && (sender.clientId().equals(earlier.sender().clientId())
                        || (sender.account() != null
                                && sender.account().equals(earlier.sender().username())));
    }

    private @Nullable Seen get(byte[] key) {
        byte[] value = records.get(key);
        return value == null ? null : seen(value);
    }

    private void put(byte[] key, Seen seen) {
        records.put(key, seen.write(new ByteWriter(24)).toBytes());
    }

    private static Seen seen(byte[] value) {
        return Seen.read(new ByteReader(value));
    }

    private static List<Long> storedGenerations(Records records, int queueId) {
        List<Long> stored = new ArrayList<>();
        for (ByteReader in = new ByteReader(
                        Objects.requireNonNullElse(records.get(generationsKey(queueId)), Records.NO_VALUE));
                in.hasMore(); ) {
            stored.add(in.getVar());
        }
        return stored;
    }

    private void saveGenerations() {
        ByteWriter out = new ByteWriter(24);
        generations.stream().filter(each -> !each.withoutOrigins()).forEach(each -> out.putVar(each.beganMs()));
        out.putVar(END_OF_CURRENT_FORMAT);
        generations.stream().filter(Generation::withoutOrigins).forEach(each -> out.putVar(each.beganMs()));
        records.put(generationsKey(queueId), out.toBytes());
    }

    private static byte[] generationsKey(int queueId) {
        return Kind.DEDUPE_GENERATIONS.key().putInt(queueId).toBytes();
    }

    /** The byte after an origin keeps it from being read as a payload's hash. */
    private byte[] key(long generation, String id, @Nullable Long origin, @Nullable Long hash) {
        ByteWriter key = rowsOf(generation).putText(id);
        if (origin != null) {
            key.putLong(origin).putByte(0);
        }
        return (hash == null ? key : key.putLong(hash)).toBytes();
    }

    private ByteWriter rowsOf(long beganMs) {
        return Kind.DEDUPE.key().putInt(queueId).putLong(beganMs);
    }

    private static long originOf(Message message) {
        Sender sender = message.sender();
        String who = sender.account() != null ? '\0' + sender.account() : sender.clientId();
        return hash((message.topic() + '\0' + who).getBytes(StandardCharsets.UTF_8));
    }

    /** Two checksums of different polynomials, each of which the processor computes. */
    private static long hash(byte[] payload) {
        CRC32C high = new CRC32C();
        CRC32 low = new CRC32();
        high.update(payload);
        low.update(payload);
        return high.getValue() << 32 | low.getValue();
    }
}
