package sluice.queue.pacing;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.RateLimit;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/**
 * How many permits a shared limit can spare. A permit is used at some unknown time after its grant. So it is reserved
 * from the grant on, and is charged when its use is reported or it expires. However late it is used, the limit holds.
 */
final class PermitLedger {
    private record Lease(long permits, long expiresAtMs) {}

    /**
     * While permits are out, the bucket holds at least this much of the rate, or their round trip would cost some. Below
     * one a second that cost is slight, so the spacing stays exact.
     */
    private static final double ROUND_TRIP_MS = 50;

    /** Allows for the home's clock, which stands still during a step. */
    private static final long LEASE_MS = PermitRequest.VALID_MS + 100;

    /** So much of a stop is not counted, since the clock that measures it may be another machine's. */
    private static final long CLOCK_DOUBT_MS = 2000;

    private static final int SLICES = 200;
    private static final double ROUNDING = 1e-9;

    /** By the id of the grant, the oldest first. */
    private final Map<Long, Lease> leases = new LinkedHashMap<>();

    private RateLimit limit;
    private @Nullable SlidingWindow window;
    private long leased;
    private double tokens;
    private long nowMs;

    PermitLedger(RateLimit limit, long nowMs) {
        this.limit = limit;
        this.nowMs = nowMs;
        configure(limit);
        tokens = size();
    }

    RateLimit limit() {
        return limit;
    }

    /** What has been used still counts against the changed limit. */
    void configure(RateLimit changed) {
        limit = changed;
        window = changed.algorithm() != RateLimit.Algorithm.SLIDING_WINDOW
                ? null
                : new SlidingWindow(changed.perWindow(), changed.windowMs(), SLICES).after(window);
    }

    private double size() {
        return switch (limit.algorithm()) {
            case TOKEN_BUCKET -> limit.bucketSize();
            case LEAKY_BUCKET -> 1;
            case SLIDING_WINDOW -> (double) limit.perWindow();
        };
    }

    /** @param wanted whether groups have been waiting since the last call */
    void advanceTo(long toMs, boolean wanted) {
        for (Iterator<Lease> oldest = leases.values().iterator(); oldest.hasNext(); ) {
            Lease lease = oldest.next();
            if (lease.expiresAtMs > toMs) {
                break;
            }
            refill(lease.expiresAtMs, wanted);
            oldest.remove();
            close(lease, lease.permits);
        }
        refill(toMs, wanted);
    }

    /** A full window also gains no tokens. It then frees its permits evenly, so each can go to the most urgent group. */
    private void refill(long toMs, boolean wanted) {
        double perMs = limit.rate() / 1000;
        double least = 1 + (limit.rate() < 1 ? 0 : perMs * ROUND_TRIP_MS);
        double most = wanted || leased > 0 ? Math.max(size(), least) : size();
        if (wanted && window != null && window.room(nowMs) <= leased) {
            most = Math.min(most, leased + Math.max(1, least - 1));
        }
        tokens = Math.min(most, tokens + (toMs - nowMs) * perMs);
        nowMs = toMs;
    }

    /** Returns false if the grant is not known, because it has expired and been charged in full. */
    boolean settle(long id, long unused) {
        Lease lease = leases.remove(id);
        if (lease != null) {
            close(lease, Math.max(0, lease.permits - unused));
        }
        return lease != null;
    }

    private void close(Lease lease, long used) {
        leased -= lease.permits;
        tokens -= used;
        if (window != null && used > 0) {
            window.take(nowMs, used);
        }
    }

    void lease(long id, long permits) {
        leases.put(id, new Lease(permits, nowMs + LEASE_MS));
        leased += permits;
    }

    /** May be negative after the limit has been lowered. */
    long available() {
        long inBucket = (long) Math.floor(tokens + ROUNDING);
        return (window == null ? inBucket : Math.min(inBucket, window.room(nowMs))) - leased;
    }

    /** 0 while any are leased, since those may come back unused. */
    long nextPermitInMs() {
        long bucketMs = (long) Math.ceil(Math.max(0, 1 - ROUNDING - tokens) * 1000 / limit.rate());
        return leased > 0 ? 0 : Math.max(bucketMs, window == null ? 0 : window.readyAtMs(nowMs) - nowMs);
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(64).putLong(nowMs).putLong(Double.doubleToLongBits(tokens));
        out.putVar(leased);
        if (window != null) {
            window.write(out, nowMs);
        }
        return out.toBytes();
    }

    /** Takes up what an earlier owner stored. Its leases may still be in use, and are charged in full. */
    void restore(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        nowMs = Math.min(nowMs, in.getLong() + CLOCK_DOUBT_MS);
        tokens = Double.longBitsToDouble(in.getLong());
        lease(-2, in.getVar()); // the id of a grant is odd
        if (window != null) {
            window.read(in, nowMs);
        }
    }
}
