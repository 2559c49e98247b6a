package sluice.queue.mark;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import sluice.record.ByteWriter;
import sluice.record.Records;

/** All the pages under one key prefix. A page handed out is good until another is asked for. */
public final class Pages {
    private static final int CACHED_PAGES = 4;

    private final Records records;
    private final byte[] prefix;
    private final LinkedHashMap<Long, Page> cached = new LinkedHashMap<>(8, 1, true);
    private int capacity = CACHED_PAGES;
    private long lastNumber;
    private @Nullable Page last;

    public Pages(Records records, byte[] prefix) {
        this.records = records;
        this.prefix = prefix;
    }

    /** For a reader that works at many places at once. It never caches fewer pages than usual. */
    public void cacheUpTo(int pages) {
        capacity = Math.max(CACHED_PAGES, pages);
    }

    public Page page(long number) {
        if (last == null || number != lastNumber) {
            Page page = cached.get(number);
            last = page != null ? page : load(number);
            lastNumber = number;
        }
        return last;
    }

    public Page pageOf(long offset) {
        return page(Page.numberOf(offset));
    }

    public boolean has(Mark mark, long offset) {
        return pageOf(offset).with(mark).contains(Page.slotOf(offset));
    }

    public boolean isFinished(long offset) {
        return pageOf(offset).finished().contains(Page.slotOf(offset));
    }

    /** The first offset of a range with no finishing mark, or its end. */
    public long nextUnfinished(long from, long to) {
        long offset = from;
        while (offset < to) {
            int slot = Page.slotOf(offset);
            long found = pageOf(offset).finished().nextAbsentValue(slot);
            offset += found - slot;
            if (found < Page.SLOTS) {
                break;
            }
        }
        return Math.min(offset, to);
    }

    /** The first offset of a range with a finishing mark, or its end. */
    public long nextFinished(long from, long to) {
        for (long offset = from; offset < to; offset += Page.SLOTS - Page.slotOf(offset)) {
            int slot = Page.slotOf(offset);
            long found = pageOf(offset).finished().nextValue(slot);
            if (found >= 0) {
                return Math.min(offset + found - slot, to);
            }
        }
        return to;
    }

    /** The first offset of a range with this mark, or its end. Pages that hold nothing cost nothing. */
    public long next(Mark mark, long from, long to) {
        long offset = from;
        while (offset < to) {
            long number = Page.numberOf(offset);
            long slot = page(number).with(mark).nextValue(Page.slotOf(offset));
            if (slot >= 0) {
                return Math.min(number * Page.SLOTS + slot, to);
            }
            save();
            List<Records.Entry> later = records.scan(key(number + 1), Records.end(prefix), 1);
            offset = later.isEmpty() ? to : later.get(0).keyAfter(prefix).getLong() * Page.SLOTS;
        }
        return to;
    }

    /** The numbers of the pages that hold anything, from one number up to another. */
    public List<Long> numbers(long from, long to) {
        save();
        List<Long> numbers = new ArrayList<>();
        for (long next = from; next < to; ) {
            List<Records.Entry> found = records.scan(key(next), key(to), 64);
            found.forEach(entry -> numbers.add(entry.keyAfter(prefix).getLong()));
            next = found.size() < 64 ? to : numbers.get(numbers.size() - 1) + 1;
        }
        return numbers;
    }

    /** The offset after the last one that has any mark; 0 if none has. */
    public long end() {
        long end = 0;
        for (long number : numbers(0, Long.MAX_VALUE)) {
            for (Mark mark : Mark.ALL) {
                RoaringBitmap slots = page(number).with(mark);
                end = slots.isEmpty() ? end : Math.max(end, number * Page.SLOTS + slots.last() + 1);
            }
        }
        return end;
    }

    /** Forgets the pages that lie wholly below an offset, apart from the marks that outlive the log. */
    public void prune(long belowOffset) {
        RoaringBitmap everything = RoaringBitmap.bitmapOfRange(0, Page.SLOTS);
        for (long number : numbers(0, Page.numberOf(belowOffset))) {
            Page page = page(number);
            Mark.ALL.stream()
                    .filter(mark -> mark != Mark.LETTER && mark != Mark.REDRIVEN)
                    .forEach(mark -> page.remove(mark, everything));
        }
    }

    public void clear() {
        cached.clear();
        last = null;
        records.deletePrefix(prefix);
    }

    public void save() {
        cached.forEach(this::save);
    }

    private void save(long number, Page page) {
        if (page.changed()) {
            byte[] value = page.save();
            if (value.length == 0) {
                records.delete(key(number));
            } else {
                records.put(key(number), value);
            }
        }
    }

    private Page load(long number) {
        while (cached.size() >= capacity) {
            long eldest = cached.keySet().iterator().next();
            save(eldest, requireNonNull(cached.remove(eldest)));
        }
        byte[] stored = records.get(key(number));
        Page page = stored == null ? new Page() : Page.load(stored);
        cached.put(number, page);
        return page;
    }

    private byte[] key(long number) {
        return ByteWriter.startingWith(prefix).putLong(number).toBytes();
    }
}
