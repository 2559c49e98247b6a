package sluice.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.record.Kind;
import sluice.record.Records;

/** Pending batches over a real RocksDB must read exactly as a plain sorted map does. */
class BufferedRecordsTest {
    private final TreeMap<byte[], byte[]> model = new TreeMap<>(Arrays::compareUnsigned);

    private static byte[] key(int number) {
        return Kind.FAILURE.key().putByte(number).toBytes();
    }

    @RepeatedTest(3)
    void readsSeeEveryEarlierWriteWhateverHasBeenCommitted(RepetitionInfo run, @TempDir Path path) {
        SplittableRandom random = new SplittableRandom(run.getCurrentRepetition());
        try (DataDirectory directory = DataDirectory.open(path);
                Store store = directory.openShard(0)) {
            BufferedRecords records = new BufferedRecords(store);
            Batch sealed = null;
            for (int step = 0; step < 4000; step++) {
                int from = 100 + random.nextInt(60);
                int to = from + 1 + random.nextInt(20);
                int choice = random.nextInt(20);
                if (choice < 12) {
                    byte[] value = choice == 0 ? Records.NO_VALUE : new byte[] {(byte) step};
                    records.put(key(from), value);
                    model.put(key(from), value);
                } else if (choice < 17) {
                    records.delete(key(from));
                    model.remove(key(from));
                } else if (choice == 17) {
                    if (step % 2 == 0) {
                        records.deleteRange(key(from), key(to));
                    } else {
                        records.deleteRangeIfUsed(key(from), key(to));
                    }
                    model.subMap(key(from), key(to)).clear();
                } else if (sealed == null) {
                    records.committed();
                    sealed = records.seal();
                } else {
                    store.commit(sealed);
                    sealed = null;
                }
                compare(records, 100 + random.nextInt(60), 1 + random.nextInt(30));
            }
        }
    }

    /** A purge asks this of the ranges in which a redrive may have deleted a million rows. */
    @Test
    void theCheckForAnUnusedRangeGivesUpAmongManyDeletedRecords(@TempDir Path path) {
        try (DataDirectory directory = DataDirectory.open(path);
                Store store = directory.openShard(0)) {
            BufferedRecords records = new BufferedRecords(store);
            for (int row = 0; row < 5000; row++) {
                records.delete(
                        Kind.FAILURE.key().putByte(row < 10 ? 1 : 2).putInt(row).toBytes());
            }
            store.commit(records.seal());
            records.committed();

            records.deleteRangeIfUsed(key(1), key(2));
            assertThat(records.pendingBytes()).isZero();
            records.deleteRangeIfUsed(key(2), key(3));
            assertThat(records.seal().deletedRanges()).hasSize(1);
        }
    }

    private void compare(Records records, int from, int limit) {
        assertThat(records.get(key(from))).isEqualTo(model.get(key(from)));
        assertThat(records.scan(key(from), key(from + 25), limit).stream()
                        .map(entry -> show(entry.key(), entry.value())))
                .containsExactlyElementsOf(model.subMap(key(from), key(from + 25)).entrySet().stream()
                        .limit(limit)
                        .map(row -> show(row.getKey(), row.getValue()))
                        .toList());
    }

    private static String show(byte[] key, byte[] value) {
        return Arrays.toString(key) + Arrays.toString(value);
    }
}
