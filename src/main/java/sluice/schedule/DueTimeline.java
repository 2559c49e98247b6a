package sluice.schedule;

import sluice.record.ShardClock;

/**
 * The scale on which a due time is stored. A stated time is on the wall clock. A delay is on a scale that begins at some
 * shard time and counts the time that has passed since, so that no jump of the wall clock moves it.
 *
 * @param id {@link #WALL}, or the shard time at which the scale begins
 */
record DueTimeline(long id, ShardClock clock) {
    static final long WALL = 0;

    /** The latest due time that has certainly come. A jump or a downtime that is still in doubt does not count. */
    long reachedMs() {
        // Clocks are read in whole milliseconds, so a delay is over only once its last millisecond is.
        return id == WALL ? clock.certainWallMs() : clock.nowMs() - clock.deadlineMs(id, 0) - 1;
    }

    long toWall(long dueMs) {
        return id == WALL ? dueMs : clock.toWall(id) + dueMs;
    }

    long fromWall(long wallMs) {
        return wallMs - toWall(0);
    }
}
