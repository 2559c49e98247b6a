package sluice.queue.dedupe;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.store.BackupWriter;
import sluice.store.DataDirectory;
import sluice.store.OfflineRecords;
import sluice.store.Snapshot;
import sluice.store.Store;

/** Writes target/fixture.zip with a dedupe index of several levels, for {@link IdIndexTest}. It runs only when named. */
class DedupeFixtureWriter {
    static final int IDS = 2700;

    @Test
    void write(@TempDir Path home) throws IOException {
        try (DataDirectory directory = DataDirectory.open(home.resolve("data"));
                Store store = directory.openShard(0)) {
            OfflineRecords records = new OfflineRecords(store);
            IdIndex index = new IdIndex(records, new DedupeMemory(records, 250, 0), 1, 1);
            index.create(7);
            IntStream.range(0, IDS).mapToObj(IdIndexTest::entry).forEach(index::add);
            index.save();
            records.flush();
            try (Snapshot snapshot = store.snapshot();
                    OutputStream out = Files.newOutputStream(Path.of("target/fixture.zip"))) {
                BackupWriter backup = new BackupWriter(out, 1);
                for (Snapshot.Piece piece = snapshot.next(); piece != null; piece = snapshot.next()) {
                    backup.add(0, piece);
                }
                backup.finish();
            }
        }
    }
}
