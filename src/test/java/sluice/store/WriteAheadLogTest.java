package sluice.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.record.Kind;

/** What comes of overwriting the log's files, and of RocksDB flushing each family by itself. */
class WriteAheadLogTest {
    private static final List<byte[]> ONE_KEY_OF_EACH_FAMILY = Stream.of(Kind.AUDIT, Kind.CHUNK, Kind.FAILURE)
            .map(kind -> kind.key().putInt(0).toBytes())
            .toList();

    @TempDir
    Path home;

    @AutoClose
    private DataDirectory directory;

    private Path shard;

    @BeforeEach
    void open() {
        directory = DataDirectory.open(home.resolve("data"));
        directory.shardCount().growTo(1);
        shard = home.resolve("data/shards/0");
    }

    private static void commit(Store store, int round, int bulkBytes) {
        Batch batch = new Batch();
        ONE_KEY_OF_EACH_FAMILY.forEach(
                key -> batch.put(key, ByteBuffer.allocate(4).putInt(round).array()));
        batch.put(Kind.CHUNK.key().putInt(1).putInt(round).toBytes(), new byte[bulkBytes]);
        store.commit(batch);
    }

    private static List<Integer> rounds(Store store) {
        return ONE_KEY_OF_EACH_FAMILY.stream()
                .map(key -> ByteBuffer.wrap(store.get(key)).getInt())
                .toList();
    }

    private static List<Long> numbers(WalSegment segment) throws IOException {
        List<Long> numbers = new ArrayList<>();
        assertThat(segment.read(entry -> numbers.add(entry.number())).hasRecordsAfterFlaw())
                .isFalse();
        return numbers;
    }

    /** One record for each size of value. */
    private static Batch batchOf(int... sizes) {
        Batch batch = new Batch();
        for (int i = 0; i < sizes.length; i++) {
            byte[] value = new byte[sizes[i]];
            new Random(i).nextBytes(value);
            batch.put(Kind.CHUNK.key().putInt(i).toBytes(), value);
        }
        return batch;
    }

    private static List<String> contents(Batch batch) {
        HexFormat hex = HexFormat.of();
        List<String> contents = new ArrayList<>();
        batch.deletedRanges()
                .forEach(range -> contents.add(hex.formatHex(range.from()) + " to " + hex.formatHex(range.to())));
        batch.forEach((key, value) ->
                contents.add(hex.formatHex(key) + (value == null ? " deleted" : "=" + hex.formatHex(value))));
        return contents;
    }

    @Test
    void batchesOfEverySizeAndOperationAreReadBack() throws IOException {
        Batch mixed = batchOf(0, 1023, 1024, 3, 700_000, 65_536, 5);
        mixed.delete(Kind.CHUNK.key().putInt(3).toBytes());
        mixed.deleteRange(
                Kind.CHUNK.key().putInt(20).toBytes(),
                Kind.CHUNK.key().putInt(30).toBytes());
        List<Batch> batches = new ArrayList<>(List.of(batchOf(), mixed));
        // Some of these records end exactly where the log's buffer does.
        IntStream.range((256 << 10) - 48, (256 << 10) - 20).forEach(size -> batches.add(batchOf(size)));
        Path folder = Files.createDirectory(home.resolve("log"));
        WriteAheadLog log = new WriteAheadLog(folder, 0);
        for (Batch batch : batches) {
            log.append(0, batch);
        }
        log.seal();

        List<List<String>> read = new ArrayList<>();
        WalSegment.list(folder).get(0).read(entry -> read.add(contents(BatchFormat.read(entry.batch()))));

        assertThat(read)
                .isEqualTo(batches.stream().map(WriteAheadLogTest::contents).toList());
    }

    /** The bytes are spelled out, since a change to both the writer and the reader would pass any round trip. */
    @Test
    void aLogInTheStoredFormatIsRead() throws IOException {
        String header = "112233445566778f 0000000000000003 00000013 f4d7517d";
        String batch = "02 02 0110 02 0120  00 02 0101 03 616263  01 02 0102";
        Path folder = Files.createDirectory(home.resolve("log"));
        Files.write(
                folder.resolve("0000000000000007-1122334455667788.wal"),
                HexFormat.of().parseHex((header + batch + "0000000000").replace(" ", "")));

        List<WalSegment.Entry> read = new ArrayList<>();
        WalSegment.list(folder).get(0).read(read::add);

        assertThat(read).hasSize(1);
        assertThat(read.get(0)).returns(7L, WalSegment.Entry::number).returns(3L, WalSegment.Entry::messages);
        assertThat(contents(BatchFormat.read(read.get(0).batch())))
                .containsExactly("0110 to 0120", "0101=616263", "0102 deleted");
    }

    @Test
    void aReusedFileGivesNoRecordOfItsEarlierUse() throws IOException {
        Path folder = Files.createDirectory(home.resolve("log"));
        WriteAheadLog log = new WriteAheadLog(folder, 0);
        for (int i = 0; i < 5; i++) {
            log.append(0, batchOf(100));
        }
        log.seal();
        log.release(5, true);
        long bytes = Files.size(WalSegment.list(folder).get(0).file());

        log.append(0, batchOf(100));
        log.append(0, batchOf(100));
        log.seal();

        assertThat(WalSegment.list(folder)).hasSize(1);
        assertThat(WalSegment.list(folder).get(0).file()).hasSize(bytes);
        assertThat(numbers(WalSegment.list(folder).get(0))).containsExactly(6L, 7L);
    }

    @Test
    void aFileIsNeitherReusedNorDeletedBeforeItsRelease() throws IOException {
        Path folder = Files.createDirectory(home.resolve("log"));
        WriteAheadLog log = new WriteAheadLog(folder, 0);
        for (int i = 0; i < 3; i++) {
            log.append(0, batchOf(100));
            log.seal();
        }
        log.release(1, false);
        log.append(0, batchOf(100));
        log.seal();

        assertThat(WalSegment.list(folder)).extracting(WalSegment::first).containsExactly(2L, 3L, 4L);
    }

    /** Otherwise a manifest that was later cut back to its noted length would hide the loss of the newer tables. */
    @Test
    void noCheckpointIsNotedWithoutItsManifest() throws IOException {
        Path folder = Files.createDirectory(home.resolve("store"));
        Files.writeString(folder.resolve("CURRENT"), "MANIFEST-1\n");
        try (Inventory inventory = new Inventory(folder, Inventory.Note.BLANK)) {
            assertThatThrownBy(() -> inventory.checkpointed(5)).hasMessageContaining("MANIFEST-1");
            assertThat(Inventory.read(folder)).isEqualTo(Inventory.Note.BLANK);

            // The spare is only for repairs, and a full disk that refuses it needs the checkpoint most.
            Files.writeString(folder.resolve("MANIFEST-1"), "tables");
            Files.createDirectories(folder.resolve(Inventory.SPARE_MANIFEST).resolve("in-the-way"));
            inventory.checkpointed(5);
            assertThat(Inventory.read(folder))
                    .returns(5L, Inventory.Note::checkpoint)
                    .returns(6L, Inventory.Note::manifestBytes);
        }
    }

    @Test
    void underLoadTheLogStaysShortAndAKillLosesNothing() throws IOException {
        int perSegment = (int) (WriteAheadLog.SEGMENT_BYTES >> 20);
        int last = 2 * perSegment + perSegment / 2;
        try (Store store = directory.openShard(0)) {
            for (int round = 1; round <= last; round++) {
                commit(store, round, 1 << 20);
                if (round % perSegment == 0) {
                    long sealed = round;
                    await().until(() -> Inventory.read(shard).checkpoint() == sealed);
                }
            }
            assertThat(WalSegment.list(shard)).hasSizeLessThanOrEqualTo(2);
            // The copy is taken again if a flush or a compaction changed the files meanwhile.
            await().ignoreExceptions().until(() -> {
                Damage.copy(shard, home.resolve("killed"));
                return Damage.contents(shard).values().stream()
                        .toList()
                        .equals(Damage.contents(home.resolve("killed")).values().stream()
                                .toList());
            });
            store.freeDisk().join();
            assertThat(WalSegment.list(shard)).isEmpty();
        }

        Damage.copy(home.resolve("killed"), shard);
        try (Store store = directory.openShard(0)) {
            assertThat(rounds(store)).containsOnly(last);
            for (int round = 1; round <= last; round++) {
                assertThat(store.get(Kind.CHUNK.key().putInt(1).putInt(round).toBytes()).length)
                        .isEqualTo(1 << 20);
            }
        }
    }

    @Test
    void aShardThatGoesQuietGivesItsWriteBufferBack() throws IOException {
        try (Store store = directory.openShard(0)) {
            commit(store, 1, 12 << 20);

            await().atMost(Duration.ofSeconds(30))
                    .until(() -> WalSegment.list(shard).isEmpty());
            assertThat(rounds(store)).containsOnly(1);
        }
    }

    @Test
    void aSnapshotAmidCommitsHasEveryFamilyAtTheSameCommit() throws IOException {
        try (Store store = directory.openShard(0)) {
            commit(store, 0, 0);
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> commits = CompletableFuture.runAsync(
                    () -> {
                        for (int round = 1; round < 1_000_000 && !done.get(); round++) {
                            commit(store, round, 0);
                        }
                    },
                    task -> new Thread(task).start());
            try {
                for (int i = 0; i < 10; i++) {
                    Path copy = Files.createDirectories(home.resolve("copy" + i + "/0"));
                    try (Snapshot snapshot = store.snapshot()) {
                        for (Snapshot.Piece piece = snapshot.next(); piece != null; piece = snapshot.next()) {
                            Files.write(
                                    copy.resolve(piece.file()),
                                    piece.bytes(),
                                    StandardOpenOption.CREATE,
                                    StandardOpenOption.APPEND);
                        }
                    }
                    StoreCheck.whole(copy, true);
                    try (Store copied = RocksStore.open(copy)) {
                        assertThat(rounds(copied)).containsOnly(rounds(copied).get(0));
                    }
                }
            } finally {
                done.set(true);
                commits.join();
            }
        }
    }
}
