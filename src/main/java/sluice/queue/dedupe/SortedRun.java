package sluice.queue.dedupe;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteWriter;
import sluice.record.Records;

/**
 * Sorted {@link Pointers} on disk, which never change. Each page holds an equal range of fingerprints, so a fingerprint's
 * page is computed and not searched for. Each page has a Bloom filter, in a record of its own.
 */
final class SortedRun {
    private static final int POINTERS_PER_PAGE = 512;
    private static final int PAGE = 0;
    private static final int FILTER = 1;
    private static final String PAGE_MISSING = "a page of the dedupe index is missing";

    /** A range deletion makes the store flush and compact, so a smaller run is deleted record by record. */
    private static final int MANY_PAGES = 10_000;

    /** How many merges its pointers have been through. */
    final int level;

    /** The first block of the {@link IdLog} that it covers. With the level, this names the run. */
    final int firstBlock;

    final long size;
    final int pages;

    private final Records records;
    private final byte[] prefix;

    SortedRun(Records records, byte[] generation, int level, int firstBlock, long size) {
        this.records = records;
        this.level = level;
        this.firstBlock = firstBlock;
        this.size = size;
        pages = Math.toIntExact(1 + size / POINTERS_PER_PAGE);
        prefix = ByteWriter.startingWith(generation)
                .putByte(level)
                .putInt(firstBlock)
                .toBytes();
    }

    /** The entry for an id, from the blocks that its fingerprint points to. */
    IdLog.@Nullable Entry find(long fingerprint, String id, IdLog log) {
        int page = Pointers.rangeOf(fingerprint, pages);
        if (!BloomFilter.mayHold(stored(FILTER, page), fingerprint)) {
            return null;
        }
        long[] pointers = pointersIn(stored(PAGE, page));
        // No block has the number 0, so the search ends just before the fingerprint's first pointer.
        for (int at = -Arrays.binarySearch(pointers, Pointers.of(fingerprint, 0)) - 1;
                at < pointers.length && Pointers.fingerprintOf(pointers[at]) == fingerprint;
                at++) {
            IdLog.Entry entry = log.find(Pointers.blockOf(pointers[at]), id);
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    /** Writes a range of pages, from all their pointers in order. */
    void write(long[] pointers, int fromPage, int toPage) {
        int start = 0;
        for (int page = fromPage; page < toPage; page++) {
            int end = start;
            while (end < pointers.length && pageOf(pointers[end]) == page) {
                end++;
            }
            ByteBuffer bytes = ByteBuffer.allocate((end - start) * Long.BYTES);
            bytes.asLongBuffer().put(pointers, start, end - start);
            byte[] filter = BloomFilter.sizedFor(end - start);
            for (; start < end; start++) {
                BloomFilter.add(filter, Pointers.fingerprintOf(pointers[start]));
            }
            records.put(key(PAGE, page), bytes.array());
            records.put(key(FILTER, page), filter);
        }
    }

    /** Writes a range of pages from what other runs hold for them. */
    void merge(List<SortedRun> sources, int fromPage, int toPage) {
        long[] all = joined(sources.stream()
                .map(source -> source.readRanges(fromPage, toPage, pages))
                .toList());
        Arrays.sort(all);
        write(all, fromPage, toPage);
    }

    /** Its pointers in some of so many equal ranges of fingerprints. The pages are scanned, so that the disk reads ahead. */
    long[] readRanges(int from, int to, int ranges) {
        int fromPage = (int) ((long) from * pages / ranges);
        int toPage = (int) (((long) to * pages + ranges - 1) / ranges);
        List<Records.Entry> rows = records.scan(key(PAGE, fromPage), key(PAGE, toPage), toPage - fromPage);
        if (rows.size() < toPage - fromPage) {
            throw new IllegalStateException(PAGE_MISSING);
        }
        long[] all = joined(rows.stream().map(row -> pointersIn(row.value())).toList());
        return Arrays.copyOfRange(all, countBefore(all, from, ranges), countBefore(all, to, ranges));
    }

    /** How many of these sorted pointers lie before one of so many equal ranges. */
    private static int countBefore(long[] pointers, int range, int ranges) {
        int count = 0;
        while (count < pointers.length && Pointers.rangeOf(Pointers.fingerprintOf(pointers[count]), ranges) < range) {
            count++;
        }
        return count;
    }

    private static long[] joined(List<long[]> arrays) {
        LongBuffer all = LongBuffer.allocate(
                arrays.stream().mapToInt(each -> each.length).sum());
        arrays.forEach(all::put);
        return all.array();
    }

    void delete() {
        if (pages >= MANY_PAGES) {
            records.deletePrefix(prefix);
            return;
        }
        for (int page = 0; page < pages; page++) {
            records.delete(key(PAGE, page));
            records.delete(key(FILTER, page));
        }
    }

    private int pageOf(long pointer) {
        return Pointers.rangeOf(Pointers.fingerprintOf(pointer), pages);
    }

    private static long[] pointersIn(byte[] page) {
        LongBuffer stored = ByteBuffer.wrap(page).asLongBuffer();
        long[] pointers = new long[stored.remaining()];
        stored.get(pointers);
        return pointers;
    }

    private byte[] stored(int part, int page) {
        return requireNonNull(records.get(key(part, page)), PAGE_MISSING);
    }

    private byte[] key(int part, int page) {
        return ByteWriter.startingWith(prefix).putByte(part).putInt(page).toBytes();
    }
}
