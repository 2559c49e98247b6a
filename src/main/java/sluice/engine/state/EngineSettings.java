package sluice.engine.state;

import java.time.InstantSource;
import java.time.ZoneId;
import java.util.function.Predicate;
import sluice.message.Scheduling;
import sluice.session.DueWill;
import sluice.session.SessionSettings;

/**
 * @param clock the wall clock, which may jump
 * @param monotonic for spans
 * @param zone for every time that is read or written without one
 * @param minFreeBytes with less disk than this, publishes to queues are refused
 * @param sessions needed from the first turn, which publishes the wills that a crash left
 * @param maxDelayMs how far ahead a message may be scheduled
 * @param willAllowed whether the sender of a stored will may still publish it when it comes due
 */
public record EngineSettings(
        InstantSource clock,
        InstantSource monotonic,
        ZoneId zone,
        long minFreeBytes,
        SessionSettings sessions,
        long maxDelayMs,
        Predicate<DueWill> willAllowed) {
    /** With one clock for both jobs. */
    public EngineSettings(InstantSource clock, ZoneId zone, long minFreeBytes, SessionSettings sessions) {
        this(clock, clock, zone, minFreeBytes, sessions, Scheduling.DEFAULT_MAX_DELAY_MS, will -> true);
    }

    public EngineSettings(InstantSource clock, ZoneId zone, long minFreeBytes) {
        this(clock, zone, minFreeBytes, SessionSettings.DEFAULTS);
    }

    public EngineSettings checkingWills(Predicate<DueWill> allowed) {
        return new EngineSettings(clock, monotonic, zone, minFreeBytes, sessions, maxDelayMs, allowed);
    }

    public Scheduling scheduling() {
        return new Scheduling(zone, maxDelayMs);
    }
}
