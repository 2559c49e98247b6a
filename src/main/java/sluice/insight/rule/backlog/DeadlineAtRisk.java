package sluice.insight.rule.backlog;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Action;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Json;
import sluice.setting.Units;

/** Messages miss the group's deadline, or will soon. It is an effect, so another finding names the cause. */
public final class DeadlineAtRisk {
    private static final int MIN_LATE = 5;
    private static final double MISSING_BELOW = 0.9;

    private DeadlineAtRisk() {}

    public static @Nullable Finding check(GroupCase group) {
        Long deadlineMs = group.spec().deadlineMs();
        if (deadlineMs == null || group.group().lag() == 0) {
            return null;
        }
        Double onTime = group.recent().onTime();
        boolean missing =
                onTime != null && onTime < MISSING_BELOW && group.recent().count(Activity.Counts::late) >= MIN_LATE;
        double waitMs = waitMs(group);
        if (!missing && !willMiss(group, deadlineMs, waitMs)) {
            return null;
        }
        Draft draft = Capacity.describe(Draft.of(Code.DEADLINE_AT_RISK, Severity.WARNING, group), group)
                .with("deadline_ms", deadlineMs.longValue())
                .with("oldest_age_ms", group.oldestAgeMs())
                .actions(group.deliverable() > 0 ? Capacity.raise(group) : List.of())
                .actions(passOver(group, deadlineMs, waitMs))
                .action(Cures.showConsumers(group));
        Phrase deadline = Say.time((double) deadlineMs);
        if (onTime != null && missing) {
            return draft.with("on_time", onTime)
                    .say(
                            "Only {0} of messages are finished within the deadline of {1}{2}.",
                            "只有 {0} 的消息在 {1}的时限内处理完{2}。", Say.percent(onTime), deadline, Capacity.need(group));
        }
        return Double.isInfinite(waitMs)
                ? draft.say(
                        "Nothing is being finished, and the oldest message has used {0} of its deadline of {1}.",
                        "当前没有消息被处理完，最早的消息已用去 {1}时限中的 {0}。", Say.time((double) group.oldestAgeMs()), deadline)
                : draft.with("wait_ms", waitMs)
                        .say(
                                "The backlog takes {0} to work off{1}, against a deadline of {2}{3}.",
                                "处理完积压需要 {0}{1}，而时限为 {2}{3}。",
                                Say.time(waitMs),
                                group.growing() ? new Phrase(" and grows", "且仍在增长") : Phrase.NONE,
                                deadline,
                                Capacity.need(group));
    }

    /** How long the work that is there now takes; infinite while nothing is finished. */
    private static double waitMs(GroupCase group) {
        Stretch recent = group.recent();
        // Consumers that had too little to do until a burst came are faster than their recent rate.
        boolean hadSpare = !recent.pressed() && recent.last().pressed() && !group.growing();
        double rate = Math.max(
                recent.outRate(), hadSpare ? group.capacity() * recent.last().consumers() : 0);
        long work = group.deliverable() + group.group().inflight();
        return work == 0 ? 0 : 1000 * work / rate;
    }

    private static boolean willMiss(GroupCase group, long deadlineMs, double waitMs) {
        if (group.deliverable() == 0) {
            return false;
        }
        if (Double.isInfinite(waitMs)) {
            return group.oldestAgeMs() >= deadlineMs / 2;
        }
        if (group.growing()) {
            // The wait as it will be a window from now.
            return waitMs
                            + Math.max(0, group.current().gap())
                                    / Math.max(0.001, group.current().outRate())
                                    * group.window().ms()
                    > deadlineMs;
        }
        return waitMs > deadlineMs
                && group.spec().order() != GroupSpec.Order.FRESH_FIRST
                && group.oldestAgeMs() >= Math.min(group.window().recentMs(), deadlineMs / 2);
    }

    /** The ways to give up on the backlog for the sake of new messages, once both are too late in turn. */
    private static List<Action> passOver(GroupCase group, long deadlineMs, double waitMs) {
        List<Action> actions = new ArrayList<>();
        if (group.deliverable() == 0
                || group.oldestAgeMs() < deadlineMs
                || waitMs < deadlineMs
                || Double.isInfinite(waitMs)) {
            return actions;
        }
        if (group.spec().order() == GroupSpec.Order.OLDEST_FIRST) {
            Action freshFirst = Cures.freshFirst(group);
            actions.add(group.backlogCanWait() ? freshFirst.as(Cure.FRESH_FIRST) : freshFirst);
        }
        // A ttl runs from the event time, which a time_expression can put long before the arrival.
        if (group.spec().ttlMs() > deadlineMs && group.queue().spec().timeExpression() == null) {
            // A message that goes out with less time left than it takes has missed the deadline already.
            long ttlMs = Math.max(
                    deadlineMs / 2, deadlineMs - (long) (2 * group.recent().latencyMs()));
            actions.add(Cures.edit(
                            group,
                            Phrase.of(
                                    "If late is no better than never, pass over what has missed the deadline; it can be replayed",
                                    "如果迟到的消息已无用，跳过超过时限的消息（可重放）"),
                            "--ttl",
                            "ttl",
                            Units.duration(ttlMs))
                    .as(Cure.EXPIRE));
        }
        if (group.growing()
                && group.queue().spec().shed() == null
                && group.queue().groups().size() == 1) {
            long lag = (long) Math.ceil(group.recent().outRate() * deadlineMs / 2000)
                    + group.group().inflight();
            actions.add(Commands.set(
                            Phrase.of(
                                    "If some arrivals can be lost, drop them while {0} wait",
                                    "如果可以丢弃部分消息，积压达到 {0}时丢弃新消息", Say.messages(lag)),
                            group.queueName(),
                            null,
                            Json.object()
                                    .set(
                                            "shed",
                                            Json.object().put("above_lag", lag).put("keep", 0)))
                    .as(Cure.SHED));
        }
        return actions;
    }
}
