package sluice.record;

import java.time.InstantSource;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.setting.Times;
import sluice.setting.Units;

/**
 * A shard's time. It stands still during a step, and has two scales.
 *
 * <p><b>Shard time</b> ({@link #nowMs}) follows the monotonic clock and never goes back, even across restarts. Spans are
 * measured in it, and the times that messages and sessions age from are stored in it. <b>Wall time</b> ({@link #wallMs})
 * is what users see. When the system clock jumps, only the offset between the two changes, so no age does.
 *
 * <p>Only the wall clock can say how long the server was stopped. A long downtime is therefore <b>unconfirmed</b> until
 * the clock has kept to it for a while, and nothing may be deleted on its account before then.
 */
public final class ShardClock {
    /**
     * @param offsetMs wall time less shard time
     * @param jumpMs the last jump of the system clock, negative if it went back; 0 if there has been none
     * @param confirmsInMs how long the unconfirmed downtime has yet to hold
     */
    public record State(long offsetMs, long jumpMs, long jumpAgeMs, long unconfirmedDowntimeMs, long confirmsInMs) {
        public static final State STEADY = new State(0, 0, 0, 0, 0);
    }

    /**
     * A stop of the server whose length may yet be corrected.
     *
     * @param fromMs the shard time of the stop
     * @param toMs the shard time of the start that followed
     * @param fromWallMs the wall time of the stop
     */
    private record Stop(long fromMs, long toMs, long fromWallMs) {}

    private static final Logger LOG = LoggerFactory.getLogger(ShardClock.class);
    private static final byte[] KEY = Kind.CLOCK.key().toBytes();

    /** Holds the size of a jump forward that was unconfirmed at the last save, so that a restart does not confirm it. */
    private static final byte[] JUMP_KEY = Kind.CLOCK.key().putByte(1).toBytes();

    /** A smaller difference between the two clocks is not acted on. */
    public static final long MIN_JUMP_MS = 1000;

    /** A downtime up to this long, such as a restart or a failover, is believed at once. */
    private static final long SHORT_DOWNTIME_MS = 120_000;

    /** A longer gap must hold for this share of its length, within the bounds below. A week takes five minutes. */
    private static final long HOLD_DIVISOR = 2016;

    private static final long MIN_HOLD_MS = 30_000;
    private static final long MAX_HOLD_MS = 86_400_000;

    /** A jump this soon after a start on a rebooted machine is taken for the clock being set, and so corrects the downtime. */
    private static final long SETTING_WINDOW_MS = 600_000;

    /** How often the clock is saved while other records are written. None of them is later than the saved time by more. */
    private static final long SAVE_EVERY_MS = 1000;

    private static final long SAVE_WHEN_IDLE_MS = 60_000;
    private static final int MAX_CORRECTIONS = 1000;

    private final InstantSource wall;
    private final InstantSource monotonic;
    private final Records records;
    private final long startedAtMs;
    private final long monotonicOffsetMs;

    /** By the shard time of a start: how much longer the stop before it was than shard time shows. */
    private final NavigableMap<Long, Long> corrections = new TreeMap<>();

    private boolean running;
    private @Nullable Stop stop;
    private long confirmedDowntimeMs;
    private long nowMs;
    private long systemMs;
    private long savedJumpMs;
    private long offsetMs;
    private long confirmedOffsetMs;
    private long steadySinceMs;
    private long jumpMs;
    private long jumps;
    private long version;
    private long savedVersion = -1;
    private long savedAtMs;

    public ShardClock(InstantSource wall, InstantSource monotonic, Records records) {
        this.wall = wall;
        this.monotonic = monotonic;
        this.records = records;
        long wallMs = wall.millis();
        nowMs = wallMs;
        systemMs = wallMs;
        byte[] stored = records.get(KEY);
        long monotonicMs = monotonic.millis();
        long downtimeMs = stored == null ? 0 : resume(new ByteReader(stored), wallMs, monotonicMs);
        byte[] jump = records.get(JUMP_KEY);
        savedJumpMs = jump == null ? 0 : new ByteReader(jump).getVar();
        startedAtMs = nowMs;
        steadySinceMs = nowMs;
        monotonicOffsetMs = nowMs - monotonicMs;
        confirmedOffsetMs = offsetMs - Math.max(0, savedJumpMs + Math.min(0, downtimeMs));
        reviewStop();
    }

    private void logUnconfirmedDowntime() {
        if (unconfirmedDowntimeMs() > 0) {
            LOG.info(
                    "clock_unconfirmed By the system clock the server was stopped for {}. What has expired in that time is deleted in {}, unless the clock is set back.",
                    rounded(unconfirmedDowntimeMs()),
                    rounded(holdMs(unconfirmedDowntimeMs())));
        }
    }

    /** Returns the downtime by the system clock. */
    private long resume(ByteReader in, long wallMs, long monotonicMs) {
        long stoppedAtMs = in.getLong();
        long stoppedAtWallMs = in.getLong();
        long monotonicDowntimeMs = monotonicMs - in.getLong();
        for (long left = in.getVar(); left > 0; left--) {
            corrections.put(in.getLong(), in.getLong());
        }
        long downtimeMs = wallMs - stoppedAtWallMs;
        boolean brief = downtimeMs >= 0 && downtimeMs <= SHORT_DOWNTIME_MS;
        nowMs = stoppedAtMs + SAVE_EVERY_MS;
        if (in.hasMore()) {
            // The previous stop was still in doubt. This downtime is added to that one, so that messages which arrived
            // between the two stops are not aged by a wrong clock.
            stop = new Stop(in.getLong(), in.getLong(), in.getLong());
            confirmedDowntimeMs = in.getVar();
            jumps++;
        } else if (brief && Math.abs(downtimeMs - monotonicDowntimeMs) <= MIN_JUMP_MS) {
            // Both clocks agree, so the machine has kept running and nothing is left to correct.
            nowMs = stoppedAtMs + downtimeMs;
        } else if (isPlausible(stoppedAtWallMs)) {
            nowMs = Math.max(nowMs, wallMs);
            stop = new Stop(stoppedAtMs, nowMs, stoppedAtWallMs);
            confirmedDowntimeMs = brief ? downtimeMs : 0;
        }
        offsetMs = wallMs - nowMs;
        if (downtimeMs < -2 * MIN_JUMP_MS || (!isPlausible(stoppedAtWallMs) && isPlausible(wallMs))) {
            noteJump(downtimeMs);
        }
        return downtimeMs;
    }

    /** Reads the clocks, at the beginning of a step. Returns the shard time. */
    public long advance() {
        if (!running) {
            running = true;
            logUnconfirmedDowntime(); // not in the constructor, which a repair calls too
        }
        long monotonicMs = monotonic.millis();
        long wallMs = wall.millis();
        nowMs = Math.max(nowMs, monotonicMs + monotonicOffsetMs);
        systemMs = wallMs;
        // The second reading rules out that the thread was merely paused between the first two.
        if (Math.abs(wallMs - wallMs()) > MIN_JUMP_MS && monotonic.millis() - monotonicMs < MIN_JUMP_MS / 10) {
            noteJump(wallMs - wallMs());
            offsetMs = wallMs - nowMs;
            steadySinceMs = nowMs;
            boolean neverSet = !isPlausible(nowMs + confirmedOffsetMs);
            confirmedOffsetMs = neverSet ? offsetMs : confirmedOffsetMs;
            version++;
        }
        if (offsetMs != confirmedOffsetMs && hasHeld(Math.abs(offsetMs - confirmedOffsetMs))) {
            confirmedOffsetMs = offsetMs;
            version++;
        }
        reviewStop();
        return nowMs;
    }

    private void noteJump(long byMs) {
        jumpMs = byMs;
        jumps++;
        LOG.warn(
                "clock_jumped The system clock has jumped {} by {}. Messages and sessions keep their ages.",
                byMs > 0 ? "forward" : "back",
                rounded(Math.abs(byMs)));
    }

    /** In days, hours, minutes or seconds: the largest unit of which it is at least two. */
    private static String rounded(long ms) {
        long unitMs = LongStream.of(86_400_000, 3_600_000, 60_000)
                .filter(unit -> ms >= 2 * unit)
                .findFirst()
                .orElse(1000);
        return Units.duration(Math.round((double) ms / unitMs) * unitMs);
    }

    private void reviewStop() {
        Stop open = stop;
        if (open == null) {
            return;
        }
        long downtimeMs = Math.max(0, claimedDowntimeMs(open));
        long correctionMs = downtimeMs - (open.toMs() - open.fromMs());
        corrections.compute(open.toMs(), (at, old) -> correctionMs == 0 ? null : correctionMs);
        long unconfirmedMs = downtimeMs - confirmedDowntimeMs;
        if (unconfirmedMs > 0 && hasHeld(unconfirmedMs)) {
            confirmedDowntimeMs = downtimeMs;
            version++;
        }
        if (nowMs - startedAtMs >= SETTING_WINDOW_MS && unconfirmedDowntimeMs() == 0 && isPlausible(wallMs())) {
            stop = null;
        }
    }

    private long claimedDowntimeMs(Stop of) {
        return of.toMs() + offsetMs - of.fromWallMs();
    }

    private boolean hasHeld(long gapMs) {
        return nowMs - steadySinceMs >= holdMs(gapMs);
    }

    private static long holdMs(long gapMs) {
        return Math.min(MAX_HOLD_MS, Math.max(MIN_HOLD_MS, gapMs / HOLD_DIVISOR));
    }

    /** A clock that shows a time before this release was made has not been set. */
    private static boolean isPlausible(long wallMs) {
        return wallMs >= Times.EARLIEST_PRESENT_MS;
    }

    public long nowMs() {
        return nowMs;
    }

    public long wallMs() {
        return nowMs + offsetMs;
    }

    /** A wall time that has certainly come: it leaves out what is unconfirmed, and is never ahead of the system clock. */
    public long certainWallMs() {
        return Math.min(systemMs, wallMs() + MIN_JUMP_MS) - unconfirmedMs();
    }

    /** How long the step has taken so far, for a span that must not begin before the request that asks for it. */
    public long sinceStepMs() {
        return Math.max(0, monotonic.millis() + monotonicOffsetMs - nowMs);
    }

    /** Whether a stop has followed this shard time whose length may yet be corrected. */
    public boolean mayCorrectAgeSince(long shardTimeMs) {
        return stop != null && shardTimeMs < stop.toMs();
    }

    /** How often stored times have come to mean other wall times, at this start or since. */
    public long jumps() {
        return jumps;
    }

    /** Rises whenever a conversion or an unconfirmed span changes, which outdates the deadlines that were worked out. */
    public long version() {
        return version;
    }

    /** The part of the last downtime that is still in doubt. What has expired only because of it is held back. */
    public long unconfirmedDowntimeMs() {
        return stop == null ? 0 : Math.max(0, claimedDowntimeMs(stop) - confirmedDowntimeMs);
    }

    /** How much of the age of something from that wall time is unconfirmed downtime. */
    public long unconfirmedDowntimeSince(long wallMs) {
        return stop != null && wallMs < stop.toMs() + offsetMs ? unconfirmedDowntimeMs() : 0;
    }

    /** How much may be unconfirmed of an age that counts from a device's own time: the downtime, or a recent jump. */
    public long unconfirmedMs() {
        return Math.max(unconfirmedDowntimeMs(), offsetMs - confirmedOffsetMs);
    }

    /** The shard time before which everything is certain to be older than this. */
    public long cutoffMs(long ageMs) {
        long wallMs = wallMs() - ageMs;
        return toShardTime(wallMs - unconfirmedDowntimeSince(wallMs));
    }

    /** The shard time at which something from that shard time is certain to be so old. */
    public long deadlineMs(long sinceMs, long ageMs) {
        long wallMs = toWall(sinceMs);
        return wallMs - offsetMs + ageMs + unconfirmedDowntimeSince(wallMs);
    }

    /** When a shard time was, by what the system clock says now. */
    public long toWall(long shardTimeMs) {
        long wallMs = shardTimeMs + offsetMs;
        if (!corrections.isEmpty() && shardTimeMs < corrections.lastKey()) {
            for (long correctionMs : corrections.tailMap(shardTimeMs, false).values()) {
                wallMs -= correctionMs;
            }
        }
        return wallMs;
    }

    /** The reverse of {@link #toWall}. A time during a stop gives one between the two runs. */
    public long toShardTime(long wallMs) {
        long shardTimeMs = wallMs - offsetMs;
        if (!corrections.isEmpty() && shardTimeMs < corrections.lastKey()) {
            for (Map.Entry<Long, Long> start : corrections.descendingMap().entrySet()) {
                if (shardTimeMs < start.getKey()) {
                    shardTimeMs = Math.min(start.getKey(), shardTimeMs + start.getValue());
                }
            }
        }
        return shardTimeMs;
    }

    public State state() {
        long unconfirmedMs = unconfirmedDowntimeMs();
        return new State(
                offsetMs,
                jumpMs,
                nowMs - steadySinceMs,
                unconfirmedMs,
                unconfirmedMs == 0 ? 0 : steadySinceMs + holdMs(unconfirmedMs) - nowMs);
    }

    /** @param writing whether a batch is about to be committed anyway */
    public void save(boolean writing) {
        if (version == savedVersion && nowMs - savedAtMs < (writing ? SAVE_EVERY_MS : SAVE_WHEN_IDLE_MS)) {
            return;
        }
        savedVersion = version;
        savedAtMs = nowMs;
        while (corrections.size() > MAX_CORRECTIONS) {
            corrections.pollFirstEntry();
        }
        // After a jump either offset may be the true one. Saving the later wall time can only shorten the next
        // downtime.
        ByteWriter out = new ByteWriter(64).putLong(nowMs).putLong(nowMs + Math.max(offsetMs, confirmedOffsetMs));
        out.putLong(nowMs - monotonicOffsetMs).putVar(corrections.size());
        corrections.forEach((at, correctionMs) -> out.putLong(at).putLong(correctionMs));
        if (stop != null && (unconfirmedDowntimeMs() > 0 || claimedDowntimeMs(stop) < -SHORT_DOWNTIME_MS)) {
            out.putLong(stop.fromMs())
                    .putLong(stop.toMs())
                    .putLong(stop.fromWallMs())
                    .putVar(confirmedDowntimeMs);
        }
        records.put(KEY, out.toBytes());
        long unconfirmedJumpMs = Math.max(0, offsetMs - confirmedOffsetMs);
        if (unconfirmedJumpMs != savedJumpMs) {
            savedJumpMs = unconfirmedJumpMs;
            records.put(JUMP_KEY, new ByteWriter(10).putVar(savedJumpMs).toBytes());
        }
    }
}
