package sluice.queue.progress;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.record.ByteReader;
import sluice.record.Kind;
import sluice.record.Records;

/** Messages that a group has given up on. Each holds its own copy, and counts only while its offset has the mark. */
public final class DeadLetters {
    private static final int EXPIRY_SLICE = 64;

    private final Records records;
    private final GroupKeys keys;
    private final Progress progress;
    private final Retries retries;
    private final RedrivenKeys redrivenKeys;
    private final byte[] byTime;
    private byte[] unexpired;

    /** No letter is older than this. */
    private long oldestMs;

    public DeadLetters(Records records, GroupKeys keys, Progress progress, Retries retries) {
        this.records = records;
        this.keys = keys;
        this.progress = progress;
        this.retries = retries;
        redrivenKeys = new RedrivenKeys(records, keys);
        byTime = keys.prefix(Kind.DEAD_SINCE);
        unexpired = byTime;
    }

    public RedrivenKeys redrivenKeys() {
        return redrivenKeys;
    }

    public long count() {
        return progress.ledger.letters;
    }

    /** A time at or shortly before the death of the oldest letter. */
    public long oldestMs() {
        return oldestMs;
    }

    /** Finishes an unfinished message as dead. */
    public void bury(StoredMessage message, Failure failure, long nowMs) {
        long offset = message.offset();
        retries.retire(offset, failure, false);
        progress.finish(offset, Mark.DEAD);
        Page page = progress.changing(Page.numberOf(offset));
        page.remove(Mark.REPLAYED_LETTER, Page.slotOf(offset));
        page.add(Mark.LETTER, Page.slotOf(offset));
        oldestMs = progress.ledger.letters++ == 0 ? nowMs : oldestMs;
        records.put(rowKey(offset), failure.at(nowMs, message).toBytes(progress.clock()));
        records.put(timeKey(nowMs, offset), Records.NO_VALUE);
    }

    public @Nullable Failure get(long offset) {
        return offset >= 0 && count() > 0 && progress.has(Mark.LETTER, offset)
                ? Failure.read(offset, requireNonNull(records.get(rowKey(offset))), progress.clock())
                : null;
    }

    /** The first offset of a range that has a letter, or the range's end. */
    public long next(long from, long to) {
        return count() == 0 ? to : progress.pages.next(Mark.LETTER, from, to);
    }

    /** The message stays dead; only its letter goes. */
    public void delete(long offset, Failure letter) {
        progress.changing(Page.numberOf(offset)).remove(Mark.LETTER, Page.slotOf(offset));
        progress.ledger.letters--;
        records.delete(rowKey(offset));
        records.delete(timeKey(letter.atMs(), offset));
    }

    /** Makes a letter's message unfinished and due at once, with its attempts and ttl restarted. */
    public void redrive(long offset, Failure letter, long nowMs) {
        delete(offset, letter);
        progress.reopen(Page.numberOf(offset), RoaringBitmap.bitmapOf(Page.slotOf(offset)));
        retries.schedule(offset, new Failure(0, 0, nowMs, letter.history(), letter.copy()), 0, nowMs);
        String key = requireNonNull(letter.copy()).key();
        if (key != null) {
            redrivenKeys.add(key, offset);
        }
    }

    /** A replay has taken these slots back. Their rows go when their time is up. */
    void discard(long pageNumber, RoaringBitmap slots) {
        Page page = progress.changing(pageNumber);
        RoaringBitmap letters = page.remove(Mark.LETTER, slots);
        page.add(Mark.REPLAYED_LETTER, letters);
        progress.ledger.letters -= letters.getCardinality();
    }

    /** An undo has finished these slots again. Returns those whose letters are back. */
    RoaringBitmap restore(long pageNumber, RoaringBitmap slots) {
        Page page = progress.changing(pageNumber);
        RoaringBitmap letters = page.remove(Mark.REPLAYED_LETTER, slots);
        page.add(Mark.LETTER, letters);
        progress.ledger.letters += letters.getCardinality();
        oldestMs = letters.isEmpty() ? oldestMs : 0;
        return letters;
    }

    /** Deletes a slice of the letters that died before a time, and returns whether more may be left. */
    public boolean expire(long beforeMs) {
        if (count() == 0 || oldestMs >= beforeMs) {
            return false;
        }
        List<Records.Entry> entries = records.scan(unexpired, Records.end(byTime), EXPIRY_SLICE);
        for (Records.Entry entry : entries) {
            ByteReader key = entry.keyAfter(byTime);
            oldestMs = key.getLong();
            if (oldestMs >= beforeMs) {
                return false;
            }
            expire(key.getLong(), oldestMs);
            records.delete(entry.key());
            unexpired = entry.key();
        }
        return entries.size() == EXPIRY_SLICE;
    }

    private void expire(long offset, long diedAtMs) {
        Failure letter = get(offset);
        if (letter != null && letter.atMs() == diedAtMs) {
            delete(offset, letter);
        } else if (letter == null && !progress.has(Mark.REDRIVEN, offset)) {
            progress.changing(Page.numberOf(offset)).remove(Mark.REPLAYED_LETTER, Page.slotOf(offset));
            records.delete(rowKey(offset));
        }
    }

    /** Deletes the rows that resets have left behind, once none is in use. */
    public void reclaim(MessageLog log) {
        if (progress.waiting() == 0) {
            redrivenKeys.clear();
        }
        if (count() == 0
                && progress.waiting() == 0
                && progress.pages.next(Mark.REPLAYED_LETTER, log.first(), log.next()) == log.next()) {
            keys.clear(records, Kind.DEAD_LETTER);
            keys.clear(records, Kind.DEAD_SINCE);
        }
    }

    private byte[] rowKey(long offset) {
        return keys.key(Kind.DEAD_LETTER).putLong(offset).toBytes();
    }

    private byte[] timeKey(long diedAtMs, long offset) {
        return keys.key(Kind.DEAD_SINCE).putLong(diedAtMs).putLong(offset).toBytes();
    }
}
