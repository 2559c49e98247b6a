package sluice.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.record.Kind;
import sluice.record.Records;

/** A store with a changed, shortened or missing file gives back all that it acknowledged, or says that it cannot. */
class DamageTest {
    private static final int BATCHES = 40;

    @TempDir
    Path home;

    private Path killed;
    private Path path;
    private byte[] inventoryAtCheckpoint;
    private byte[] inventoryBeforeLastCommit;
    private DataDirectory directory;
    private long nowNs;
    private final SplittableRandom random = new SplittableRandom(1);

    private static List<byte[]> keys(int number) {
        return Stream.of(Kind.AUDIT, Kind.CHUNK, Kind.FAILURE)
                .map(kind -> kind.key().putInt(number).toBytes())
                .toList();
    }

    private static byte[] value(int number) {
        byte[] value = new byte[number % 2 == 0 ? 2000 : 50];
        new SplittableRandom(number).nextBytes(value);
        return value;
    }

    private static Batch batch(int number) {
        Batch batch = new Batch();
        keys(number).forEach(key -> batch.put(key, value(number)));
        return batch;
    }

    private static void commit(Store store, int number) {
        store.commit(batch(number));
    }

    /** The first half ends in table and blob files, and the rest only in the write-ahead log. */
    @BeforeEach
    void writeAndKill() throws IOException {
        directory = DataDirectory.open(home.resolve("data"));
        directory.shardCount().growTo(1);
        path = home.resolve("data/shards/0");
        killed = home.resolve("killed");
        try (Store store = directory.openShard(0)) {
            IntStream.range(0, BATCHES / 2).forEach(number -> commit(store, number));
            store.freeDisk().join();
            inventoryAtCheckpoint = Files.readAllBytes(path.resolve(Inventory.FILE));
            IntStream.range(BATCHES / 2, BATCHES - 1).forEach(number -> commit(store, number));
            inventoryBeforeLastCommit = Files.readAllBytes(path.resolve(Inventory.FILE));
            commit(store, BATCHES - 1);
            Damage.copy(path, killed);
        }
        Damage.copy(killed, path);
    }

    @AfterEach
    void close() {
        directory.close();
    }

    private void readBack(int batches) {
        try (Store store = directory.openShard(0)) {
            for (int number = 0; number < batches; number++) {
                for (byte[] key : keys(number)) {
                    assertThat(Arrays.equals(store.get(key), value(number)))
                            .as("batch %d is as it was written", number)
                            .isTrue();
                }
            }
        }
    }

    private Path log() throws IOException {
        return Damage.largest(path, ".*\\.wal");
    }

    private void assertRefusedAndUntouched(String harm) throws IOException {
        Map<Path, Integer> before = Damage.contents(path);
        assertThatThrownBy(() -> directory.openShard(0).close(), "%s", harm)
                .hasMessageContainingAll("has been left as it is", "sluice repair");
        assertThat(Damage.contents(path)).as(harm).isEqualTo(before);
    }

    private void assertWholeOrReported(String harm) throws IOException {
        try {
            assertThatCode(() -> {
                        try {
                            readBack(BATCHES);
                        } catch (StoreException reported) {
                            assertThat(reported).hasMessageContaining("has been left as it is");
                        }
                    })
                    .as(harm)
                    .doesNotThrowAnyException();
        } finally {
            Damage.copy(killed, path);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100, 185})
    void aTornLastWriteDoesNotBlockTheStart(int missingBytes) throws IOException {
        Files.write(path.resolve(Inventory.FILE), inventoryBeforeLastCommit);
        Damage.cut(log(), Files.size(log()) - missingBytes);
        readBack(BATCHES - 1);
        assertThatThrownBy(() -> readBack(BATCHES)).hasMessageContaining("batch " + (BATCHES - 1));
    }

    @Test
    void norDoesALogThatGrewWithoutItsData() throws IOException {
        Files.write(log(), new byte[50_000], StandardOpenOption.APPEND);
        readBack(BATCHES);
    }

    /** A disk writes the sectors of one write in any order, so a power cut can leave holes in it. */
    @Test
    void norDoesALastWriteWithSectorsMissing() throws IOException {
        int begin;
        try (Store store = directory.openShard(0)) {
            commit(store, BATCHES);
            begin = (int) Files.size(log());
            byte[] inventory = Files.readAllBytes(path.resolve(Inventory.FILE));
            byte[] value = new byte[70_000];
            random.nextBytes(value);
            Batch large = new Batch();
            large.put(Kind.CHUNK.key().putLong(-1).toBytes(), value);
            store.commit(large);
            Damage.copy(path, killed);
            Files.write(killed.resolve(Inventory.FILE), inventory);
        }
        for (int at : List.of(begin, begin + 512, 32 << 10, 40_000, 64 << 10, begin + 70_000)) {
            Damage.copy(killed, path);
            byte[] bytes = Files.readAllBytes(log());
            int sector = at / 512 * 512;
            Arrays.fill(bytes, Math.max(begin, sector), Math.min(bytes.length, sector + 512), (byte) 0);
            Files.write(log(), bytes);
            readBack(BATCHES + 1);
            readBack(BATCHES + 1);
        }
    }

    /** Leaves the store as format 1 did after a kill, with its last batches only in RocksDB's own log. */
    private Path writeFormat1Log() throws IOException {
        try (RocksStore store = directory.openReplica(0)) {
            IntStream.range(BATCHES, BATCHES + 3).forEach(number -> store.write(List.of(batch(number))));
        }
        directory.close();
        Files.writeString(home.resolve("data/FORMAT"), "1\n");
        Files.writeString(path.resolve(Inventory.FILE), Inventory.currentManifest(path) + " 1\n");
        directory = DataDirectory.open(home.resolve("data"));
        return Damage.largest(path, ".*\\.log");
    }

    /** Its inventory does not say what was acknowledged, so the last record may have been. */
    @Test
    void inFormat1AFlippedBitInTheLastRecordStopsTheStart() throws IOException {
        Path log = writeFormat1Log();
        Damage.flipBit(log, (int) Files.size(log) - 10, 1);
        assertRefusedAndUntouched("the last record changed");
        Damage.flipBit(log, (int) Files.size(log) - 10, 1);
        readBack(BATCHES + 3);
    }

    @Test
    void inFormat1ASalvageLosesOnlyTheRecordWithTheFlippedBit() throws IOException {
        Path log = writeFormat1Log();
        List<Integer> headers = Damage.recordHeaders(log);
        Damage.flipBit(log, headers.get(headers.size() - 2) + 20, 1);
        assertRefusedAndUntouched("a record changed");
        assertThat(salvage(BATCHES + 3)).containsExactly(BATCHES + 1);
    }

    @Test
    void aFlippedBitInAnyByteOfAnyRecordHeaderOfTheLogStopsTheStart() throws IOException {
        for (int header : Damage.walHeaders(log())) {
            for (int at = header; at < header + Damage.WAL_HEADER_BYTES; at++) {
                int bit = random.nextInt(8);
                Damage.flipBit(log(), at, bit);
                assertRefusedAndUntouched("bit " + bit + " of byte " + at);
                Damage.flipBit(log(), at, bit);
            }
        }
        readBack(BATCHES);
    }

    @Test
    void aLogThatIsCutAnywhereStopsTheStart() throws IOException {
        Path log = log();
        byte[] whole = Files.readAllBytes(log);
        List<Integer> lengths = new ArrayList<>(Damage.walHeaders(log));
        random.ints(20, 0, whole.length).forEach(lengths::add);
        for (int length : lengths) {
            Files.write(log, Arrays.copyOf(whole, length));
            assertRefusedAndUntouched("cut to " + length);
            Files.write(log, Arrays.copyOf(Arrays.copyOf(whole, length), whole.length));
            assertRefusedAndUntouched("zeros from " + length);
        }
    }

    /** Gives the log a second file, as when a kill comes before the checkpoint that would free the first. */
    private void addSegment() throws IOException {
        Inventory.Note note = Inventory.read(path);
        WriteAheadLog log = new WriteAheadLog(path, note.sequence());
        log.append(0, new Batch());
        log.seal();
    }

    @Test
    void soDoesAnOlderFileOfTheLogThatIsCutOrGone() throws IOException {
        Path older = log();
        addSegment();
        Damage.copy(path, killed);
        readBack(BATCHES);
        Damage.copy(killed, path);

        int second = Damage.walHeaders(older).get(1);
        Damage.flipBit(older, second + 18, 7);
        assertRefusedAndUntouched("a length changed");
        Damage.cut(older, second);
        assertRefusedAndUntouched("cut between two records");
        Files.delete(older);
        assertRefusedAndUntouched("deleted");
    }

    @Test
    void aMissingTableIsFoundBeforeAnyFileChanges() throws IOException {
        Files.delete(Damage.largest(path, ".*\\.sst"));
        assertRefusedAndUntouched("a table deleted");
    }

    /** After a power cut the inventory may know nothing of the last commits. */
    @Test
    void aFlawBeforeWholeRecordsStopsTheStartThoughTheInventoryTrails() throws IOException {
        Files.write(path.resolve(Inventory.FILE), inventoryAtCheckpoint);
        Damage.flipBit(log(), Damage.walHeaders(log()).get(3) + 30, 1);
        assertRefusedAndUntouched("a record changed");
    }

    @Test
    void aFlippedBitInAnyRecordHeaderOfTheManifestLosesNothingInSilence() throws IOException {
        Path manifest = Damage.largest(path, "MANIFEST.*");
        for (int header : Damage.recordHeaders(manifest)) {
            Damage.flipBit(manifest, header + 5, 6);
            assertWholeOrReported("the length at " + header);
            Damage.cut(manifest, header);
            assertWholeOrReported("cut to " + header);
        }
    }

    @Test
    void norDoesAnyHarmToAnyFile() throws IOException {
        for (Path file : Damage.files(path, "(?!LOCK|LOG).*")) {
            int size = (int) Files.size(file);
            for (int round = 0; round < 4 && size > 0; round++) {
                int at = random.nextInt(size);
                Damage.flipBit(file, at, random.nextInt(8));
                assertWholeOrReported(file + " changed at " + at);
                Damage.cut(file, at);
                assertWholeOrReported(file + " cut to " + at);
            }
            Files.delete(file);
            assertWholeOrReported(file + " deleted");
        }
    }

    private Scrubber scrubber(Database database) {
        return new Scrubber(path, database, () -> nowNs);
    }

    private static void pass(Scrubber scrubber) {
        Arrays.stream(Kind.Family.values()).forEach(family -> scrubber.step());
    }

    @ParameterizedTest
    @ValueSource(strings = {".*\\.sst", ".*\\.blob"})
    void theDailyCheckFindsABitThatFlipsInAFileThatNobodyReads(String pattern) throws Exception {
        Path file = Damage.largest(path, pattern);
        try (Database database = Database.open(path, RocksTuning.database())) {
            Scrubber scrubber = scrubber(database);
            pass(scrubber);
            assertThat(scrubber.damage()).isNull();

            Damage.flipBit(file, (int) Files.size(file) / 3, 3);
            pass(scrubber);
            assertThat(scrubber.damage()).as("it rests").isNull();
            nowNs += Scrubber.REST_NS;
            pass(scrubber);
            assertThat(scrubber.damage()).containsIgnoringCase("mismatch");

            Damage.flipBit(file, (int) Files.size(file) / 3, 3);
            nowNs += Scrubber.REST_NS;
            pass(scrubber);
            assertThat(scrubber.damage()).isNull();
        }
    }

    /** Consumers read by a cursor, whose failure must never look like the end of the messages or a gap in them. */
    @Test
    void aScanGivesEveryRecordUpToTheDamageAndThenFails() throws IOException {
        Path blobs = Damage.largest(path, ".*\\.blob");
        Damage.flipBit(blobs, (int) Files.size(blobs) / 3, 3);
        byte[] prefix = Kind.CHUNK.key().toBytes();
        List<Integer> seen = new ArrayList<>();
        try (Store store = directory.openShard(0)) {
            Records records = new BufferedRecords(store);
            assertThatThrownBy(() -> {
                        for (int number = 0; number < BATCHES; number++) {
                            byte[] from = Kind.CHUNK.key().putInt(number).toBytes();
                            seen.add(records.scan(from, Records.end(prefix), 1)
                                    .get(0)
                                    .keyAfter(prefix)
                                    .getInt());
                        }
                    })
                    .isInstanceOf(StoreException.class)
                    .hasMessageContaining("The data is damaged");
            assertThatThrownBy(() -> records.scanPrefix(prefix, BATCHES)).isInstanceOf(StoreException.class);
        }
        assertThat(seen)
                .isNotEmpty()
                .isEqualTo(IntStream.range(0, seen.size()).boxed().toList());
    }

    /** Returns the numbers of the batches that a salvage has not saved whole. */
    private List<Integer> salvage() throws IOException {
        return salvage(BATCHES);
    }

    private List<Integer> salvage(int batches) throws IOException {
        directory.close();
        Map<Path, Integer> before = Damage.contents(path);
        Disk.delete(home.resolve("new"));
        Salvage.run(home.resolve("data"), home.resolve("new"), (records, place, report) -> {});
        assertThat(Damage.contents(path)).isEqualTo(before);
        try (DataDirectory repaired = DataDirectory.open(home.resolve("new"));
                Store store = repaired.openShard(0)) {
            return IntStream.range(0, batches)
                    .filter(number ->
                            !keys(number).stream().allMatch(key -> Arrays.equals(store.get(key), value(number))))
                    .boxed()
                    .toList();
        }
    }

    @ParameterizedTest
    @CsvSource({".*\\.wal, 1", ".*\\.blob, 1", ".*\\.sst, 6", "MANIFEST.*, 0", "CURRENT, 0", "INVENTORY, 0"})
    void aSalvageLosesOnlyTheRecordOrBlockWithTheFlippedBit(String pattern, int mostLost) throws IOException {
        Path file = Damage.largest(path, pattern);
        Damage.flipBit(file, (int) Files.size(file) / 3, 3);
        assertThat(salvage()).hasSizeBetween(Math.min(1, mostLost), mostLost);
    }

    @ParameterizedTest
    @ValueSource(strings = {".*\\.blob", ".*\\.sst", "MANIFEST.*"})
    void aSalvageSavesTheLogThoughAnotherFileIsGone(String pattern) throws IOException {
        Files.delete(Damage.largest(path, pattern));
        assertThat(salvage()).allMatch(number -> number < BATCHES / 2);
    }

    @Test
    void aSalvageReadsTheOlderTablesBehindOneThatIsGone() throws IOException {
        try (Store store = directory.openShard(0)) {
            List.of(0, BATCHES).forEach(number -> commit(store, number));
            store.freeDisk().join();
        }
        List<Path> tables = Damage.files(path, ".*\\.sst");
        for (Path newest : tables.subList(tables.size() - 3, tables.size())) {
            Files.delete(newest);
        }
        assertThat(salvage()).isEmpty();
    }

    /** RocksDB's own reader would never return from this one. */
    @Test
    void inFormat1ALastRecordOfAnotherTypeStopsTheStart() throws IOException {
        Path log = writeFormat1Log();
        List<Integer> headers = Damage.recordHeaders(log);
        Damage.flipBit(log, headers.get(headers.size() - 1) + Damage.HEADER_BYTES - 1, 2);
        assertRefusedAndUntouched("the type changed");
    }

    /** A second start must not take the damage as settled, and mending the one file must be enough. */
    @ParameterizedTest
    @ValueSource(strings = {".*\\.wal", ".*\\.sst", ".*\\.blob", "MANIFEST.*", "CURRENT"})
    void damageIsReportedAndNothingIsDeleted(String pattern) throws IOException {
        for (String harm : List.of("flipped", "halved", "deleted")) {
            Damage.copy(killed, path);
            Path file = Damage.largest(path, pattern);
            byte[] sound = Files.readAllBytes(file);
            switch (harm) {
                case "flipped" -> Damage.flipBit(file, sound.length / 2, 0);
                case "halved" -> Damage.cut(file, sound.length / 2);
                default -> Files.delete(file);
            }
            for (int start = 0; start < 2; start++) {
                assertThatThrownBy(() -> readBack(BATCHES), "%s", harm)
                        .isInstanceOf(StoreException.class)
                        .hasMessageContaining("The data is damaged and has been left as it is");
            }
            Files.write(file, sound);
            readBack(BATCHES);
        }
    }
}
