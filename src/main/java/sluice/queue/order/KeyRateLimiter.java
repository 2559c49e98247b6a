package sluice.queue.order;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import sluice.queue.log.MessageLog;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.spec.KeyRateLimit;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Units;

/**
 * Keeps each key's first attempts within a group's {@code key_rate_limit}. A key in use has a row, and one entry in an
 * index by time, which releases its held messages or deletes the row. The row is committed before the delivery that it
 * counts, so a restart lets no key exceed its limit.
 */
public final class KeyRateLimiter {
    private static final int KEYS_PER_SLICE = 300;
    private static final int OFFSETS_PER_READ = 64;

    private final Records records;
    private final GroupKeys keys;
    private final MessageLog log;
    private final Progress progress;
    private final KeyRateLimit limit;
    private final byte[] index;
    private byte[] unread;
    private long nextDueMs;

    public KeyRateLimiter(Records records, GroupKeys keys, MessageLog log, Progress progress, KeyRateLimit limit) {
        this.records = records;
        this.keys = keys;
        this.log = log;
        this.progress = progress;
        this.limit = limit;
        index = keys.prefix(Kind.KEY_RATE_DUE);
        unread = index;
    }

    /** When a first attempt with this key may next go out. */
    public long readyAtMs(String key, long nowMs) {
        return readyAtMs(read(key, nowMs), nowMs);
    }

    private long readyAtMs(KeyRate rate, long nowMs) {
        return rate.sentAtMs.size() < limit.count() ? nowMs : expiryMs(rate.sentAtMs.getFirst());
    }

    public void sent(String key, long nowMs) {
        KeyRate rate = read(key, nowMs);
        rate.sentAtMs.add(nowMs);
        write(key, rate, rate.dueAtMs != 0 ? rate.dueAtMs : expiryMs(nowMs));
    }

    /** Holds a ready message whose key is at its limit, until {@link #release} gives it back. */
    public void hold(String key, long offset, long nowMs) {
        KeyRate rate = read(key, nowMs);
        progress.setHeld(offset, true);
        rate.heldByPriority.merge(
                log.priorities().of(offset),
                new KeyRate.Held(offset, offset),
                (before, added) -> new KeyRate.Held(Math.min(before.first(), offset), Math.max(before.last(), offset)));
        write(key, rate, Math.min(rate.dueAtMs, readyAtMs(rate, nowMs)));
    }

    public long nextDueMs() {
        return nextDueMs;
    }

    /** Looks at a slice of the keys that are due, and gives back as many of their messages as may go now. */
    public void release(long nowMs, LongConsumer released) {
        if (nextDueMs > nowMs) {
            return;
        }
        List<Records.Entry> entries = records.scan(unread, Records.end(index), KEYS_PER_SLICE);
        nextDueMs = Units.INFINITE;
        for (Records.Entry entry : entries) {
            ByteReader in = entry.keyAfter(index);
            long dueMs = in.getLong();
            if (dueMs > nowMs) {
                nextDueMs = Math.min(nextDueMs, dueMs);
                return;
            }
            unread = Records.after(entry.key());
            release(in.getText(), nowMs, released);
        }
        nextDueMs = entries.size() < KEYS_PER_SLICE ? nextDueMs : nowMs;
    }

    private void release(String key, long nowMs, LongConsumer released) {
        KeyRate rate = read(key, nowMs);
        int allowed = limit.count() - rate.sentAtMs.size();
        while (allowed > 0 && !rate.heldByPriority.isEmpty()) {
            allowed -= releaseMostUrgent(key, rate, allowed, released);
        }
        if (!rate.heldByPriority.isEmpty()) {
            write(key, rate, expiryMs(rate.sentAtMs.isEmpty() ? nowMs : rate.sentAtMs.getFirst()));
        } else if (!rate.sentAtMs.isEmpty()) {
            write(key, rate, expiryMs(rate.sentAtMs.getLast()));
        } else {
            records.delete(dueKey(rate.dueAtMs, key));
            records.delete(rowKey(key));
        }
    }

    /** Returns how many it released, which can be none, since held messages may have been finished in other ways. */
    private int releaseMostUrgent(String key, KeyRate rate, int most, LongConsumer released) {
        Map.Entry<Integer, KeyRate.Held> entry = requireNonNull(rate.heldByPriority.pollFirstEntry());
        KeyRate.Held held = entry.getValue();
        List<Long> offsets = held.first() == held.last()
                ? List.of(held.first())
                : log.offsetsOf(key, held.first(), OFFSETS_PER_READ);
        int count = 0;
        long next = held.last() + 1;
        for (int i = 0; i < offsets.size() && count < most; i++) {
            long offset = offsets.get(i);
            next = offset + 1;
            if (progress.isHeld(offset) && log.priorities().of(offset) == entry.getKey()) {
                progress.setHeld(offset, false);
                released.accept(offset);
                count++;
            }
        }
        if (next <= held.last()) {
            rate.heldByPriority.put(entry.getKey(), new KeyRate.Held(next, held.last()));
        }
        return count;
    }

    /** When an attempt stops counting. Time that the clock has yet to confirm does not bring that closer. */
    private long expiryMs(long sentAtMs) {
        return log.clock.deadlineMs(sentAtMs, limit.perMs());
    }

    private KeyRate read(String key, long nowMs) {
        KeyRate rate = KeyRate.read(records.get(rowKey(key)));
        while (rate.sentAtMs.size() > limit.count()
                || (!rate.sentAtMs.isEmpty() && expiryMs(rate.sentAtMs.getFirst()) <= nowMs)) {
            rate.sentAtMs.removeFirst();
        }
        return rate;
    }

    private void write(String key, KeyRate rate, long dueAtMs) {
        if (dueAtMs != rate.dueAtMs) {
            if (rate.dueAtMs != 0) {
                records.delete(dueKey(rate.dueAtMs, key));
            }
            records.put(dueKey(dueAtMs, key), Records.NO_VALUE);
            rate.dueAtMs = dueAtMs;
            nextDueMs = Math.min(nextDueMs, dueAtMs);
        }
        records.put(rowKey(key), rate.toBytes());
    }

    private byte[] rowKey(String key) {
        return keys.key(Kind.KEY_RATE).putText(key).toBytes();
    }

    private byte[] dueKey(long dueAtMs, String key) {
        return ByteWriter.startingWith(index).putLong(dueAtMs).putText(key).toBytes();
    }
}
