package sluice.insight.rule.message;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.QueueCase;
import sluice.queue.Arrivals;
import sluice.queue.QueueTotals;
import sluice.queue.TopNames;

/** A queue's filter expression fails for some messages, which the queue therefore does not keep. */
public final class FilterFailing {
    private FilterFailing() {}

    public static @Nullable Finding check(QueueCase queue) {
        long failed = queue.total(QueueTotals::filterErrors);
        if (failed == 0) {
            return null;
        }
        TopNames.Top clients = queue.top(Arrivals.Trait.FILTER_FAILED);
        return Draft.of(Code.FILTER_FAILING, Severity.WARNING, queue)
                .with("filter_errors", failed)
                .with("filter_expression", String.valueOf(queue.spec().filterExpression()))
                .with("problem", queue.sample().arrivals().filterProblem())
                .with("clients", clients)
                .action(Commands.run(
                        Phrase.of("Compare the filter expression with what the clients send", "对照客户端发送的内容检查过滤表达式"),
                        "queue",
                        "info",
                        queue.name()))
                .say(
                        "The filter expression failed for {0}, most from {1}, so the queue did not keep them.",
                        "过滤表达式对 {0}求值失败，最多的来自 {1}，因此队列未保留这些消息。", Say.messages(failed), Say.leader(clients));
    }
}
