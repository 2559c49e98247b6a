package sluice.insight.rule.backlog;

import java.util.ArrayList;
import java.util.List;
import sluice.insight.finding.Action;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.queue.pacing.Breaker;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;

/** Whether more consumers would help, how many, and what else makes room. */
public final class Capacity {

    private Capacity() {}

    /** With headroom, and never more than there are while more would not help: autoscalers act on this. */
    public static int consumersNeeded(GroupCase group) {
        int needed = group.consumersForDemand();
        // An open breaker lets so little out that nothing can be told of what a consumer does.
        return moreConsumersHelp(group) && group.group().breaker() != Breaker.State.OPEN
                ? needed
                : Math.min(needed, Math.max(1, group.consumers()));
    }

    static boolean moreConsumersHelp(GroupCase group) {
        return group.spec().sink() == null && !isHeldElsewhere(group) && !isCapped(group);
    }

    /** Something other than the number of messages in progress decides the throughput. */
    static boolean isHeldElsewhere(GroupCase group) {
        return RateLimited.applies(group)
                || DownstreamSaturated.applies(group)
                || DownstreamFailing.applies(group)
                || HotKey.applies(group);
    }

    /** The group's own max_inflight is what stops more going out. */
    static boolean isCapped(GroupCase group) {
        int limit = group.spec().maxInflight();
        return limit != GroupSpec.AUTO
                && group.deliverable() > 0
                && group.group().inflight() >= 0.8 * limit;
    }

    /** ", so that 7 consumers are needed", where that is true. */
    static Phrase need(GroupCase group) {
        return moreConsumersHelp(group) && group.capacity() > 0 && consumersNeeded(group) > group.consumers()
                ? Phrase.of(
                        "; with 30% headroom it takes {0} doing {1}/s each",
                        "；预留 30% 余量需要 {0}，每个 {1} 条/秒", Say.consumers(consumersNeeded(group)), group.capacity())
                : Phrase.NONE;
    }

    static Draft describe(Draft draft, GroupCase group) {
        return draft.withRates(group)
                .with("consumer_rate", group.capacity())
                .with("consumers_needed", consumersNeeded(group));
    }

    /** The ways to more throughput that can work for this group; none if something else holds it back, or a change has yet to show. */
    static List<Action> raise(GroupCase group) {
        if (isHeldElsewhere(group) || group.spec().paused() || !group.measured()) {
            return List.of();
        }
        List<Action> actions = new ArrayList<>();
        // Twice the demand, so that the backlog drains as fast as it could have grown.
        double shortfall = 2
                * group.demand()
                / Math.max(0.001, group.current().perSecond(group.current().answers()));
        double factor = Math.max(2, Math.min(50, shortfall));
        int prefetch = group.spec().prefetch();
        if (prefetch != GroupSpec.AUTO
                && prefetch < GroupSpec.MAX_PREFETCH
                && !isCapped(group)
                && !group.threadsFull()
                && group.deliverable() > 0
                && group.members().stream()
                        .anyMatch(member -> member.view().profile().type().isMqtt())) {
            long more = Math.min(GroupSpec.MAX_PREFETCH, (long) Math.ceil(prefetch * factor));
            actions.add(Cures.edit(
                            group,
                            Phrase.of(
                                    "If consumers have threads to spare, give each {0} messages at once instead of {1}",
                                    "如果消费者还有空闲线程，将每个消费者的预取数从 {1} 提高到 {0}", more, prefetch),
                            "--prefetch",
                            "prefetch",
                            more)
                    .as(Cure.CONCURRENCY));
        }
        if (isCapped(group)) {
            long limit = Math.min(
                    GroupSpec.MAX_INFLIGHT, (long) Math.ceil(group.spec().maxInflight() * factor));
            actions.add(Cures.edit(
                            group,
                            Phrase.of(
                                    "Work on {0} messages at once instead of {1}",
                                    "将并发数从 {1} 提高到 {0}", limit, group.spec().maxInflight()),
                            "--max-inflight",
                            "max_inflight",
                            limit)
                    .as(Cure.CONCURRENCY));
        } else if (group.spec().sink() != null) {
            actions.add(Commands.run(
                    Phrase.of(
                            "Watch the sink's concurrency, which rises while throughput does",
                            "观察 sink 的并发数，吞吐量上升时它会自动提高"),
                    "consumers",
                    group.queueName(),
                    "--group",
                    group.name()));
        } else if (group.capacity() > 0 && consumersNeeded(group) > group.consumers()) {
            actions.add(Commands.run(
                    Phrase.of(
                            "Run {0} in all, or give each more threads",
                            "将消费者增加到 {1} 个，或增加每个消费者的线程数",
                            Say.consumers(consumersNeeded(group)),
                            consumersNeeded(group)),
                    "plan",
                    "--in-rate",
                    Say.plain(group.demand()),
                    "--consumer-rate",
                    Say.plain(Math.max(0.001, group.capacity())),
                    "--consumers",
                    Integer.toString(consumersNeeded(group)),
                    "--backlog",
                    Long.toString(group.group().lag())));
        }
        return actions;
    }
}
