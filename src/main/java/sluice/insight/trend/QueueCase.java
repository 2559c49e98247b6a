package sluice.insight.trend;

import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import sluice.queue.Arrivals;
import sluice.queue.QueueTotals;
import sluice.queue.TopNames;
import sluice.queue.spec.QueueSpec;

/**
 * The evidence on one queue.
 *
 * @param before its counters at the start of the window
 * @param stop null unless a steady flow of arrivals has ended
 */
public record QueueCase(
        long nowMs, Counters before, Sample.OfQueue sample, List<GroupCase> groups, Flow.@Nullable Stop stop) {
    public record Counters(long atMs, QueueTotals totals, Arrivals.Counts arrivals) {
        static Counters of(Sample.OfQueue queue, long nowMs) {
            return new Counters(
                    nowMs, queue.snapshot().totals(), queue.arrivals().counts());
        }
    }

    public QueueSpec spec() {
        return sample.snapshot().spec();
    }

    public String name() {
        return spec().name();
    }

    public long spanMs() {
        return nowMs - before.atMs();
    }

    /** Within the window. */
    public long total(ToLongFunction<QueueTotals> counter) {
        return counter.applyAsLong(sample.snapshot().totals()) - counter.applyAsLong(before.totals());
    }

    /** Within the window. */
    public long count(ToLongFunction<Arrivals.Counts> counter) {
        return counter.applyAsLong(sample.arrivals().counts()) - counter.applyAsLong(before.arrivals());
    }

    public double inRate() {
        return Stretch.share(1000 * total(QueueTotals::enqueued), spanMs());
    }

    public TopNames.Top top(Arrivals.Trait trait) {
        return sample.arrivals().top(trait);
    }
}
