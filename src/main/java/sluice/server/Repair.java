package sluice.server;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import sluice.queue.QueueRepair;
import sluice.record.ShardClock;
import sluice.schedule.Schedule;
import sluice.session.Retained;
import sluice.session.stored.SessionRepair;
import sluice.setting.MonotonicClock;
import sluice.store.Salvage;

/** Saves what can be read of a damaged data directory into a new one that a server can start on. */
public final class Repair {
    private Repair() {}

    /** Returns, for each shard, sentences on what was saved and what is missing. */
    public static List<List<String>> run(Path damaged, Path repaired) throws IOException {
        return Salvage.run(damaged, repaired, (records, place, report) -> {
            ShardClock clock = new ShardClock(InstantSource.system(), MonotonicClock.SYSTEM, records);
            QueueRepair.run(records, clock, place, report);
            SessionRepair.run(records, report);
            Retained.repair(records, clock, report);
            Schedule.repair(records, clock, report);
        });
    }
}
