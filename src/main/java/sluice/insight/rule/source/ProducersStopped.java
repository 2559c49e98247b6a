package sluice.insight.rule.source;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.Flow;
import sluice.insight.trend.QueueCase;
import sluice.queue.Arrivals;

/** Messages came steadily for a long time, and now none do. */
public final class ProducersStopped {
    private ProducersStopped() {}

    public static @Nullable Finding check(QueueCase queue) {
        Flow.Stop stop = queue.stop();
        if (stop == null) {
            return null;
        }
        return Draft.of(Code.PRODUCERS_STOPPED, Severity.WARNING, queue)
                .with("silent_ms", stop.silentMs())
                .with("flowed_ms", stop.flowedMs())
                .with("in_rate_before", stop.rate())
                .with("top_clients", queue.top(Arrivals.Trait.CLIENT))
                .with("top_topics", queue.top(Arrivals.Trait.TOPIC))
                .action(Commands.run(
                        Phrase.of("See whether the publishers are still connected", "查看发布者是否仍在线"), "sessions"))
                .action(Cures.showQueues())
                .say(
                        "Nothing has arrived for {0}, after {1}/s for {2}, led by {3}.",
                        "已有 {0}没有消息到达；此前的 {2}内为 {1} 条/秒，最多的来自 {3}。",
                        Say.time((double) stop.silentMs()),
                        stop.rate(),
                        Say.time((double) stop.flowedMs()),
                        Say.leader(queue.top(Arrivals.Trait.CLIENT)));
    }
}
