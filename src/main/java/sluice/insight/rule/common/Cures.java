package sluice.insight.rule.common;

import java.util.List;
import sluice.insight.finding.Action;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.trend.GroupCase;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.spec.GroupSpec;

/** Actions that several rules offer. */
public final class Cures {
    private Cures() {}

    public static Action edit(GroupCase group, Phrase description, String flag, String field, Object value) {
        return Commands.editGroup(description, group.queueName(), group.name(), flag, field, value);
    }

    public static Action showConsumers(GroupCase group) {
        return Commands.run(
                Phrase.of("See each consumer's rate and latency", "查看每个消费者的速率和延迟"),
                "consumers",
                group.queueName(),
                "--group",
                group.name());
    }

    public static Action showErrors(GroupCase group) {
        return Commands.run(
                Phrase.of("See the failures, grouped by reason", "按原因查看失败统计"),
                "errors",
                group.queueName(),
                "--group",
                group.name());
    }

    public static Action showDeadLetters(GroupCase group) {
        return Commands.run(
                Phrase.of("See the dead letters and their errors", "查看死信及其错误"),
                "dead",
                "ls",
                group.queueName(),
                "--group",
                group.name());
    }

    /** Whether the downstream is well, no key's order would be broken, and the ttl would take none of the dead letters. */
    public static boolean isSafeToRedrive(GroupCase group) {
        // Under load, redriven messages get only the retries' share of deliveries.
        double rate = group.recent().outRate() * group.spec().retry().budget();
        double redriveMs = 1000 * group.group().deadLetters() / Math.max(0.001, rate);
        return group.isWell()
                && group.spec().order() != GroupSpec.Order.PER_KEY
                && redriveMs < group.spec().ttlMs() / 2.0;
    }

    public static Action redrive(GroupCase group) {
        return Commands.redrive(
                Phrase.of("Once the cause is fixed, deliver the dead letters again", "修复原因后重新投递死信"),
                group.queueName(),
                group.name());
    }

    public static Action peek(String queue) {
        return Commands.run(Phrase.of("Look at the messages", "查看消息"), "peek", queue);
    }

    public static Action showQueues() {
        return Commands.run(Phrase.of("See the queues and their filters", "查看队列及其主题过滤器"), "queue", "ls");
    }

    /** For a backlog that will take a while whatever is done. */
    public static List<Action> relief(GroupCase group) {
        return group.growing() && group.spec().order() == GroupSpec.Order.OLDEST_FIRST
                ? List.of(freshFirst(group))
                : List.of();
    }

    public static Action freshFirst(GroupCase group) {
        return edit(
                group,
                Phrase.of("Serve new messages first, and the backlog behind them", "优先处理新消息，积压随后处理"),
                "--order",
                "order",
                "fresh_first");
    }

    /** ", mostly "…"", for the most frequent error. */
    public static Phrase mostly(List<ErrorCounts.Reason> errors) {
        return errors.isEmpty()
                ? Phrase.NONE
                : Phrase.of(
                        ", most often with {0}",
                        "，最常见的错误是 {0}", Say.error(errors.get(0).reason()));
    }
}
