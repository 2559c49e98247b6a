package sluice.queue.dedupe;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.record.Kind;
import sluice.store.BufferedRecords;
import sluice.store.DataDirectory;
import sluice.store.MemoryStore;
import sluice.store.Store;

/** With memory for only a few ids, so that runs are written and merged through several levels. */
class IdIndexTest {
    private static final long SEED = 7;

    private final MemoryStore store = new MemoryStore();
    private final SplittableRandom random = new SplittableRandom(1);
    private BufferedRecords records;
    private DedupeMemory memory;
    private int maxUnsorted = 20;
    private long filterBytes = 20_000;

    private void restart() {
        records = new BufferedRecords(store);
        memory = new DedupeMemory(records, maxUnsorted, filterBytes);
    }

    private IdIndex open(int queueId) {
        IdIndex index = new IdIndex(records, memory, queueId, 1);
        if (!index.load()) {
            index.create(SEED);
        }
        return index;
    }

    private void commit(IdIndex... indexes) {
        Arrays.stream(indexes).forEach(IdIndex::save);
        store.commit(records.seal());
        records.committed();
    }

    static IdLog.Entry entry(int number) {
        String id = number % 2 == 0 ? "d" + number % 7 + ":" + number : "x" + number;
        return new IdLog.Entry(id, number % 3 == 0 ? null : (long) -number, new Seen(number, 1, number));
    }

    private static void assertHolds(IdIndex index, int count) {
        assertThat(IntStream.range(0, count + 100)
                        .filter(number -> count < 5000 || number % 37 == 0 || number > count - 100)
                        .filter(number ->
                                !Objects.equals(index.find(entry(number).id()), number < count ? entry(number) : null)))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"20, 3000, 20000", "2500, 90000, 20000", "5000, 90000, 1000000"})
    void holdsWhatWasCommittedThroughMergesAndCrashes(int maxUnsorted, int total, long filterBytes) {
        this.maxUnsorted = maxUnsorted;
        this.filterBytes = filterBytes;
        restart();
        IdIndex index = open(1);
        int committed = 0;
        while (committed < total) {
            int count = committed + random.nextInt(maxUnsorted / 3);
            IntStream.range(committed, count).mapToObj(IdIndexTest::entry).forEach(index::add);
            if (random.nextInt(4) == 0) {
                restart();
                index = open(1);
            } else {
                commit(index);
                committed = count;
            }
            int probe = random.nextInt(committed + 1);
            assertThat(index.find(entry(probe).id())).isEqualTo(probe < committed ? entry(probe) : null);
        }

        assertHolds(index, committed);
        // A page and a filter for 512 ids, and a few small runs: what was merged is gone.
        assertThat(store.count(Kind.DEDUPE_RUN)).isLessThan(total / 150 + 24);
        index.delete();
        commit();
        assertThat(List.of(Kind.DEDUPE_LOG, Kind.DEDUPE_RUN, Kind.DEDUPE_INDEX))
                .allMatch(kind -> store.count(kind) == 0);
    }

    /** Adds ids that must be new, and returns how often runs were read to find that out. */
    private long addNew(IdIndex index, IntStream numbers, IntFunction<String> idOf) {
        return numbers.mapToLong(number -> {
                    long before = store.reads(Kind.DEDUPE_RUN) + store.scans();
                    assertThat(index.find(idOf.apply(number))).isNull();
                    long reads = store.reads(Kind.DEDUPE_RUN) + store.scans() - before;
                    index.add(new IdLog.Entry(idOf.apply(number), null, new Seen(1, 1, number)));
                    if (number % 100 == 99) {
                        commit(index);
                    }
                    return reads;
                })
                .sum();
    }

    private static void assertFinds(IdIndex index, IntStream numbers, IntFunction<String> idOf) {
        assertThat(numbers.filter(number -> index.find(idOf.apply(number)) == null))
                .isEmpty();
    }

    /** The budgets are none, one that the ids outgrow, one that they overfill, and plenty. */
    @ParameterizedTest
    @ValueSource(longs = {0, 20_000, 80_000, 1_000_000})
    void theFilterHidesNoIdWhileItGrowsAndGivesItsMemoryBack(long budget) {
        maxUnsorted = 1000;
        filterBytes = budget;
        restart();
        int free = memory.freeFilterParts;
        IdIndex index = open(1);

        for (int count = 0; count < 50_000; count += 500) {
            addNew(index, IntStream.range(count, count + 500), number -> "x" + number);
            assertFinds(index, random.ints(100, 0, count + 500), number -> "x" + number);
            assertThat(memory.freeFilterParts).isNotNegative();
        }
        index.close();

        assertThat(memory.freeFilterParts).isEqualTo(free);
    }

    @Test
    void anIndexThatOutgrowsTheBudgetLeavesSomeForTheNext() {
        maxUnsorted = 1000;
        filterBytes = 80_000;
        restart();
        int free = memory.freeFilterParts;

        addNew(open(1), IntStream.range(0, 80_000), number -> "x" + number);

        assertThat(memory.freeFilterParts).isEqualTo(free / 2);
        assertThat(addNew(open(2), IntStream.range(0, 10_000), number -> "x" + number))
                .isLessThan(1000);
    }

    @Test
    void newRandomIdsRarelyReadARunAlsoAfterARestart() {
        maxUnsorted = 1000;
        filterBytes = 1_000_000;
        restart();
        assertThat(addNew(open(1), IntStream.range(0, 50_000), number -> "x" + number))
                .isLessThan(5000);

        restart();
        IdIndex index = open(1);
        assertThat(addNew(index, IntStream.range(50_000, 60_000), number -> "x" + number))
                .isLessThan(1000);
        assertFinds(index, random.ints(1000, 0, 60_000), number -> "x" + number);
    }

    @Test
    void theRisingCountersOfAFleetRarelyReadARun() {
        maxUnsorted = 5000;
        filterBytes = 0;
        restart();

        assertThat(addNew(open(1), IntStream.range(0, 50_000), number -> "d" + number % 10_000 + ":" + number / 10_000))
                .isLessThan(100);
    }

    @Test
    void noCounterIsHiddenWhenDevicesOutnumberTheSlots() {
        restart();
        List<String> ids = IntStream.range(0, 300_000)
                .mapToObj(device -> "d" + device + ":" + random.nextInt(1000))
                .toList();
        ids.forEach(id -> memory.counters.add(1, id));
        memory.counters.save();
        commit();
        restart();

        assertThat(ids.stream().filter(id -> !memory.counters.mayInclude(1, id)))
                .isEmpty();
        assertThat(memory.counters.mayInclude(1, "d7:1000")).isFalse();
    }

    /** Fingerprints, filters and the slots of counters are all part of the stored format. */
    @ParameterizedTest
    @ValueSource(strings = {"format-2-dedupe.zip", "format-2-devices-dedupe.zip"})
    void aStoredIndexIsReadAndMergedWithNewIds(String fixture, @TempDir Path data) throws IOException {
        try (ZipFile zip = new ZipFile("src/test/fixtures/" + fixture)) {
            for (ZipEntry file : zip.stream().toList()) {
                Files.createDirectories(data.resolve(file.getName()).getParent());
                Files.copy(zip.getInputStream(file), data.resolve(file.getName()));
            }
        }
        try (DataDirectory directory = DataDirectory.open(data);
                Store stored = directory.openShard(0)) {
            records = new BufferedRecords(stored);
            memory = new DedupeMemory(records, 100, 0);
            memory.counters.add(1, "d0:0");

            IdIndex index = open(1);
            assertHolds(index, DedupeFixtureWriter.IDS);
            IntStream.range(DedupeFixtureWriter.IDS, 10_000)
                    .mapToObj(IdIndexTest::entry)
                    .forEach(index::add);
            assertHolds(index, 10_000);
        }
    }

    @Test
    void idsThatShareAFingerprintAreToldApart() {
        Map<Long, String> seen = new HashMap<>();
        String one = null;
        String other = null;
        for (int tries = 0; one == null && tries < 2_000_000; tries++) {
            other = "x" + Long.toHexString(random.nextLong());
            one = seen.put(Pointers.fingerprint(other, SEED), other);
        }
        IdLog.Entry first = new IdLog.Entry(requireNonNull(one), null, new Seen(1, 1, 1));
        IdLog.Entry second = new IdLog.Entry(other, null, new Seen(2, 2, 2));
        restart();
        IdIndex index = open(1);

        index.add(first);
        commit(index);
        assertThat(index.find(other)).isNull();
        index.add(second);
        assertThat(List.of(index.find(one), index.find(other))).containsExactly(first, second);
        index.writeRun();
        assertThat(List.of(index.find(one), index.find(other))).containsExactly(first, second);
    }

    @Test
    void aBusyQueueMakesAnIdleOneWriteItsRunButNotOneThatWasDeleted() {
        restart();
        IdIndex deleted = open(1);
        IdIndex idle = open(2);
        IdIndex busy = open(3);
        deleted.add(entry(0));
        idle.add(entry(0));
        deleted.delete();
        IntStream.range(0, 100).mapToObj(IdIndexTest::entry).forEach(busy::add);
        commit(busy);
        restart();

        assertThat(records.scanPrefix(Kind.DEDUPE_RUN.key().putInt(1).toBytes(), 1))
                .isEmpty();
        assertThat(records.scanPrefix(Kind.DEDUPE_RUN.key().putInt(2).toBytes(), 1))
                .isNotEmpty();
        assertHolds(open(2), 1);
        assertHolds(open(3), 100);
    }

    @ParameterizedTest
    @EnumSource(names = {"DEDUPE_RUN", "DEDUPE_INDEX", "DEDUPE_COUNTERS"})
    void aRepairRebuildsWhatIsLostFromTheLog(Kind lost) {
        restart();
        IdIndex index = open(1);
        IntStream.range(0, 500).mapToObj(IdIndexTest::entry).forEach(index::add);
        records.deletePrefix(lost.key().toBytes());
        commit(index);

        restart();
        new IdIndex(records, memory, 1, 1).repair(offset -> false);
        commit();
        restart();

        assertHolds(open(1), 500);
    }
}
