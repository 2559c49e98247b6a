package sluice.insight.rule.backlog;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.Baseline;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Onset;
import sluice.insight.trend.Stretch;
import sluice.queue.progress.Totals;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Units;

/** Each message takes longer than it did, and not because of the load. */
public final class SlowDownstream {
    private static final double SLOWER_SERVICE = 2;
    private static final double LOWER_CAPACITY = 1.25;
    private static final double MIN_DIFFERENCE_MS = 10;
    private static final int MIN_ANSWERS = 5;
    private static final double TIMEOUT_SHARE = 0.1;

    private SlowDownstream() {}

    /** How many times slower it is than when the group last kept up; 1 if that is not clear. */
    static double factor(GroupCase group) {
        Baseline baseline = group.baseline();
        // An open breaker or a very slow call can leave a short window with few answers.
        Stretch now = group.current().answers() >= MIN_ANSWERS ? group.current() : group.trouble();
        if (baseline == null
                || now.answers() == 0
                || now.last().consumers() == 0
                || !group.crawling().isEmpty()) {
            return 1;
        }
        double doubt = baseline.doubt() * (1 + 1 / Math.sqrt((double) now.answers()));
        double service = group.usualServiceMs() > 0 ? group.serviceMs() / group.usualServiceMs() : 1;
        // A fuller batch takes longer without anything having slowed.
        double least = SLOWER_SERVICE
                * doubt
                * (group.spec().sink() != null && group.spec().batch().size() > 1 ? 3 : 1);
        // Consumers that do as much as ever have not slowed, whatever a surge or the loss of others did to their
        // latencies.
        boolean outdone = group.spec().sink() == null
                && (group.onset() != Onset.SLOWNESS
                        || now.last().consumers() < baseline.consumers()
                        || ProducerSurge.factor(group) > 1)
                && now.pressed()
                && now.capacity() >= 0.9 * baseline.capacity();
        double byService =
                !outdone && service >= least && group.serviceMs() - group.usualServiceMs() >= MIN_DIFFERENCE_MS
                        ? service
                        : 1;
        // A sink's capacity is its limit's doing as much as the downstream's.
        double capacity = group.spec().sink() != null
                ? Math.min(service, baseline.capacity() / now.bestCapacity())
                : Math.min(
                        mostSlowdown(group, now),
                        baseline.capacity() / bestRate(group, now) / narrowing(group, baseline));
        boolean working = group.recent().answers() > 0
                || (group.onset() == Onset.SLOWNESS && group.members().stream().noneMatch(GroupCase.Member::silent));
        boolean flatOut = group.growing() && working && (now.last().pressed() || group.deliverable() == 0);
        return Math.max(byService, flatOut && capacity >= LOWER_CAPACITY * doubt ? capacity : 1);
    }

    /** Latencies flatter consumers whose slow calls have yet to end, so once work waits, the best one's count is the bound. */
    private static double bestRate(GroupCase group, Stretch now) {
        double counted =
                group.members().stream().mapToDouble(GroupCase.Member::rate).reduce(now.capacity(), Math::max);
        return now.last().pressed() ? Math.min(counted, now.bestCapacity()) : now.bestCapacity();
    }

    /** No message takes longer than its latency. If throughput fell by more, consumers were given less at once. */
    private static double mostSlowdown(GroupCase group, Stretch now) {
        return group.usualServiceMs() > 0
                ? Math.max(now.latencyMs(), group.serviceMs()) / group.usualServiceMs()
                : Double.MAX_VALUE;
    }

    /** By how many times fewer messages a consumer may hold than it did then. */
    private static double narrowing(GroupCase group, Baseline baseline) {
        int prefetch = group.spec().prefetch();
        return prefetch == GroupSpec.AUTO ? 1 : Math.max(1, baseline.depth() / prefetch);
    }

    /** The baseline's figure may include waiting in buffers, and then the fall in throughput tells it better. */
    static double formerServiceMs(GroupCase group) {
        double usualMs = group.usualServiceMs();
        return usualMs > 0 && usualMs * LOWER_CAPACITY < group.serviceMs()
                ? usualMs
                : group.serviceMs() / factor(group);
    }

    /** Some calls run out of time while others get through. */
    static boolean timesOut(GroupCase group) {
        return group.trouble().failureShare() >= TIMEOUT_SHARE
                && group.trouble().total(Totals::acked) > 0
                && Errors.mostly(group, Errors::isTimeout)
                && group.faulty().isEmpty()
                && group.members().stream().noneMatch(member -> member.view().stuck());
    }

    public static @Nullable Finding check(GroupCase group) {
        double factor = factor(group);
        boolean unknownPast =
                group.baseline() == null && group.growing() && group.serviceMs() >= 500 && timesOut(group);
        if ((factor == 1 && !unknownPast)
                || DownstreamSaturated.applies(group)
                || DownstreamFailing.applies(group)
                || SlowMessages.applies(group)) {
            return null;
        }
        Stretch now = group.current();
        double answerRate = now.perSecond(now.answers());
        double concurrency = answerRate * group.serviceMs() / 1000;
        Draft draft = Capacity.describe(
                        Draft.of(Code.SLOW_DOWNSTREAM, Severity.warningIf(group.growing()), group), group)
                .with("service_ms", group.serviceMs())
                .with("latency_ms", now.latencyMs())
                .with("concurrency", concurrency)
                .withErrors(group.liveErrors())
                .weighing(unknownPast ? Double.MAX_VALUE : factor)
                .actions(group.growing() ? Capacity.raise(group) : List.of());
        long leaseMs = 1000 * (long) Math.ceil(Math.max(5, 4 * Math.max(group.serviceMs(), now.latencyMs()) / 1000));
        if (group.growing()
                && group.spec().sink() == null
                && leaseMs < group.spec().ackTimeoutMs()) {
            draft.action(Cures.edit(
                    group,
                    Phrase.of("Give up on a call that hangs after {0}", "调用卡住 {0}后即放弃", Say.time((double) leaseMs)),
                    "--ack-timeout",
                    "ack_timeout",
                    Units.duration(leaseMs)));
        }
        if (group.spec().sink() != null && timesOut(group)) {
            draft.action(Commands.run(
                    Phrase.of(
                            "Shorten sinks.{0}.timeout in the config file, then apply it",
                            "在配置文件中缩短 sinks.{0}.timeout 后重新加载", group.spec().sink()),
                    "reload"));
        }
        draft.actions(Cures.relief(group)).action(Cures.showConsumers(group));
        Phrase was = Phrase.of(
                " and {0} of calls fail",
                "，{0} 的调用失败", Say.percent(group.whole().failureShare()));
        if (!unknownPast) {
            draft.with("service_ms_before", formerServiceMs(group));
            was = Phrase.of(", up from {0}", "（此前为 {0}）", Say.time(formerServiceMs(group)));
        }
        return draft.say(
                "A message takes {0}{1}, so {2} at once make {3}/s while {4}/s arrive.",
                "每条消息耗时 {0}{1}，并发 {2} 只能处理 {3} 条/秒，而到达速率为 {4} 条/秒。",
                Say.time(group.serviceMs()),
                was,
                concurrency,
                answerRate,
                now.inRate());
    }
}
