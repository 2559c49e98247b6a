package sluice.queue.dedupe;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * The first message of each id in one generation. It is a small log-structured merge tree, since a record for each id
 * would cost the store more than the message does.
 *
 * <p>An id is appended to the {@link IdLog}, and a pointer to it is kept in a {@link PointerTable}. When memory is short,
 * the table is written as a {@link SortedRun}. Eight runs of one level are merged into one of the next, so a lookup asks
 * only a few, and an {@link IndexFilter} spares most new ids even that. A pointer is always confirmed in the log, which
 * makes the answer exact.
 */
final class IdIndex implements DedupeMemory.Unsorted {

    private static final int RUNS_PER_MERGE = 8;

    /** A step moves 32 pointers for each new id. That keeps ahead, since a pointer is moved once for each level. */
    private static final int IDS_PER_MERGE_STEP = 1024;

    private static final int PAGES_PER_MERGE_STEP = 64;

    private final Records records;
    private final DedupeMemory memory;
    private final int queueId;
    private final long generation;
    private final IdLog log;
    private final IndexFilter filter;

    /** The oldest first. */
    private final List<SortedRun> runs = new ArrayList<>(0);

    /** By level, how many pages its merge has written. After a restart a merge begins again, and writes the same pages. */
    private final Map<Integer, Integer> mergedPages = new HashMap<>(0);

    private long seed;
    private PointerTable table = new PointerTable();
    private int firstBlockOfTable = IdLog.FIRST_BLOCK;
    private int idsSinceMergeStep;

    IdIndex(Records records, DedupeMemory memory, int queueId, long generation) {
        this.records = records;
        this.memory = memory;
        this.queueId = queueId;
        this.generation = generation;
        log = new IdLog(records, prefix(Kind.DEDUPE_LOG));
        filter = new IndexFilter(memory);
    }

    void create(long secret) {
        seed = secret;
        saveRuns();
    }

    /** Returns false if the generation has no index. */
    boolean load() {
        byte[] stored = records.get(prefix(Kind.DEDUPE_INDEX));
        if (stored == null) {
            return false;
        }
        ByteReader in = new ByteReader(stored);
        seed = in.getLong();
        firstBlockOfTable = in.getVarInt();
        while (in.hasMore()) {
            runs.add(run(in.getByte(), in.getVarInt(), in.getVar()));
        }
        replayLog();
        return true;
    }

    /** In place of {@link #load}: forgets the messages at these offsets, and makes the rest anew from what the log still has. */
    void repair(LongPredicate lostOffsets) {
        byte[] stored = records.get(prefix(Kind.DEDUPE_INDEX));
        if (stored != null || !records.scanPrefix(prefix(Kind.DEDUPE_LOG), 1).isEmpty()) {
            log.forget(lostOffsets);
            records.deletePrefix(prefix(Kind.DEDUPE_RUN));
            create(stored == null ? generation : new ByteReader(stored).getLong());
            replayLog();
        }
    }

    private void replayLog() {
        log.replay(firstBlockOfTable, (entries, block) -> {
            entries.forEach(entry -> point(entry.id(), block));
            memory.hold(this, entries.size());
        });
    }

    IdLog.@Nullable Entry find(String id) {
        if (!memory.counters.mayInclude(queueId, id)) {
            return null;
        }
        long fingerprint = Pointers.fingerprint(id, seed);
        IdLog.Entry entry = table.find(fingerprint, id, log);
        return entry == null && !runs.isEmpty() && filter.mayHold(fingerprint) ? findInRuns(fingerprint, id) : entry;
    }

    private IdLog.@Nullable Entry findInRuns(long fingerprint, String id) {
        for (int i = runs.size() - 1; i >= 0; i--) {
            IdLog.Entry entry = runs.get(i).find(fingerprint, id, log);
            if (entry != null) {
                return entry;
            }
        }
        filter.missed(runs);
        return null;
    }

    /** Whether a pointer could not name another block. */
    boolean isFull() {
        return log.nextBlock() >= Pointers.MAX_BLOCK;
    }

    /** The id must not be here yet. */
    void add(IdLog.Entry entry) {
        point(entry.id(), log.append(entry));
        memory.hold(this, 1);
        if (++idsSinceMergeStep >= IDS_PER_MERGE_STEP) {
            mergeStep();
        }
    }

    private void point(String id, int block) {
        table.add(Pointers.of(Pointers.fingerprint(id, seed), block));
        memory.counters.add(queueId, id);
    }

    @Override
    public void writeRun() {
        log.seal();
        SortedRun run = run(0, firstBlockOfTable, table.size());
        long[] pointers = table.sorted();
        run.write(pointers, 0, run.pages);
        filter.addAll(pointers);
        runs.add(run);
        memory.release(this, table.size());
        table = new PointerTable();
        firstBlockOfTable = log.nextBlock();
        saveRuns();
        // A start no longer reads these ids, so it would not learn their counters.
        memory.counters.save();
        mergeStep();
    }

    /** Goes on with the lowest level that has enough runs. They serve lookups until the merged run is whole. */
    private void mergeStep() {
        idsSinceMergeStep = 0;
        List<SortedRun> sources = runs.stream()
                .collect(Collectors.groupingBy(run -> run.level, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .filter(level -> level.size() >= RUNS_PER_MERGE)
                .map(level -> level.subList(0, RUNS_PER_MERGE))
                .findFirst()
                .orElse(null);
        if (sources == null) {
            return;
        }
        SortedRun oldest = sources.get(0);
        SortedRun merged = run(
                oldest.level + 1,
                oldest.firstBlock,
                sources.stream().mapToLong(run -> run.size).sum());
        int fromPage = mergedPages.getOrDefault(oldest.level, 0);
        int toPage = Math.min(merged.pages, fromPage + PAGES_PER_MERGE_STEP);
        merged.merge(sources, fromPage, toPage);
        mergedPages.put(oldest.level, toPage);
        if (toPage == merged.pages) {
            mergedPages.remove(oldest.level);
            runs.add(runs.indexOf(oldest), merged);
            runs.removeAll(sources);
            sources.forEach(SortedRun::delete);
            saveRuns();
        }
    }

    /** Writes the ids that are still only in memory. */
    void save() {
        log.seal();
    }

    /** Gives its memory back. It must not be used again. */
    void close() {
        memory.release(this, table.size());
        filter.close();
    }

    void delete() {
        close();
        records.delete(prefix(Kind.DEDUPE_INDEX));
        records.deletePrefix(prefix(Kind.DEDUPE_LOG));
        if (!runs.isEmpty()) {
            records.deletePrefix(prefix(Kind.DEDUPE_RUN));
        }
    }

    private void saveRuns() {
        ByteWriter out = new ByteWriter(64).putLong(seed).putVar(firstBlockOfTable);
        runs.forEach(run -> out.putByte(run.level).putVar(run.firstBlock).putVar(run.size));
        records.put(prefix(Kind.DEDUPE_INDEX), out.toBytes());
    }

    private SortedRun run(int level, int firstBlock, long size) {
        return new SortedRun(records, prefix(Kind.DEDUPE_RUN), level, firstBlock, size);
    }

    private byte[] prefix(Kind kind) {
        return kind.key().putInt(queueId).putLong(generation).toBytes();
    }
}
