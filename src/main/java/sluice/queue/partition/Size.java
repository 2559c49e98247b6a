package sluice.queue.partition;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sluice.queue.spec.QueueSpec;

/**
 * What one part of a queue holds.
 *
 * @param unfinished the largest lag of its groups, or all its messages if it has no group
 */
public record Size(long messages, long bytes, long unfinished) {
    /** An estimate, which takes all messages to be of one size. */
    public long unfinishedBytes() {
        return unfinished >= messages ? bytes : (long) ((double) bytes * unfinished / messages);
    }

    /**
     * The limits to which each part must be trimmed, so that all together fit. Finished messages go first wherever they
     * are, and then those of the fullest parts.
     */
    public static List<QueueSpec.Limits> divide(QueueSpec.Limits limits, List<Size> parts) {
        long[] unfinished = parts.stream()
                .mapToLong(part -> Math.min(part.unfinished, part.messages))
                .toArray();
        long[] unfinishedBytes = parts.stream().mapToLong(Size::unfinishedBytes).toArray();
        long[] messages = keep(
                limits.maxMessages(),
                unfinished,
                parts.stream().mapToLong(Size::messages).toArray());
        long[] bytes = keep(
                limits.maxBytes(),
                unfinishedBytes,
                parts.stream().mapToLong(Size::bytes).toArray());
        return IntStream.range(0, parts.size())
                .mapToObj(part -> new QueueSpec.Limits(
                        messages[part],
                        bytes[part],
                        messages[part] < unfinished[part] || bytes[part] < unfinishedBytes[part]
                                ? limits.overflow()
                                : QueueSpec.Overflow.REJECT_NEW))
                .toList();
    }

    /** A part that need drop nothing gets the whole limit, so that it is free to grow until the next division. */
    private static long[] keep(long limit, long[] unfinished, long[] held) {
        long[] kept = Division.fairly(limit, unfinished, 0);
        long[] finished = Division.fairly(
                limit - LongStream.of(kept).sum(),
                IntStream.range(0, held.length)
                        .mapToLong(part -> held[part] - unfinished[part])
                        .toArray(),
                0);
        return IntStream.range(0, held.length)
                .mapToLong(part -> kept[part] + finished[part] < held[part] ? kept[part] + finished[part] : limit)
                .toArray();
    }
}
