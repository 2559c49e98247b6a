package sluice.insight.rule.message;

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
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Json;
import sluice.setting.Units;

/** Waiting messages or dead letters will soon be removed by age. */
public final class DataExpiring {
    private static final long HOUR_MS = 3_600_000;
    private static final long DAY_MS = 24 * HOUR_MS;

    private DataExpiring() {}

    public static @Nullable Finding waiting(GroupCase group) {
        Long leftMs = group.agesOutInMs();
        if (leftMs == null
                || group.group().ready() == 0
                || group.oldestAgeMs() < Math.min(group.window().recentMs(), leftMs)) {
            return null;
        }
        long lifeMs = leftMs + group.oldestAgeMs();
        double outRate = group.drainRate() == 0
                ? group.recent().outRate()
                : Math.max(group.recent().outRate(), group.whole().outRate());
        double waitMs = outRate == 0 ? Double.MAX_VALUE : 1000 * group.group().lag() / outRate;
        // Under fresh_first the oldest get only what arrivals leave over.
        Long etaMs = group.drainEtaMs();
        boolean tooLate = group.spec().order() == GroupSpec.Order.FRESH_FIRST
                ? etaMs == null || etaMs > leftMs
                : waitMs > (group.growing() ? leftMs : lifeMs);
        if (!tooLate || leftMs > Math.max(HOUR_MS, lifeMs / 4)) {
            return null;
        }
        boolean byTtl = group.spec().ttlMs() != Units.INFINITE
                && (group.queue().spec().retainUnfinished()
                        || group.cure(Cure.RETENTION) != null
                        || group.spec().ttlMs() <= group.queue().retentionMs());
        return Draft.of(Code.DATA_EXPIRING, byTtl ? Severity.WARNING : Severity.CRITICAL, group)
                .with("expires_in_ms", leftMs.longValue())
                .with("oldest_age_ms", group.oldestAgeMs())
                .with("out_rate", outRate)
                .action(
                        byTtl
                                ? Cures.edit(
                                        group,
                                        Phrase.of("If late is better than never, stop expiring them", "如果晚到总比不到好，取消过期"),
                                        "--ttl",
                                        "ttl",
                                        "infinity")
                                : retainUnfinished(group))
                .say(
                        "The oldest of {0} waiting will be lost to {1} in {2}, sooner than the backlog can be worked off.",
                        "等待中的 {0}将在 {2}后开始因{1}而丢失，积压来不及处理完。",
                        Say.messages(group.group().lag()),
                        byTtl ? new Phrase("the ttl", "超过 ttl ") : new Phrase("retention", "超过保留期"),
                        Say.time((double) leftMs));
    }

    static Action retainUnfinished(GroupCase group) {
        return Commands.set(
                        Phrase.of("Keep messages until every group has finished them", "保留消息，直到所有消费组处理完毕"),
                        group.queueName(),
                        null,
                        Json.object().put("retain_unfinished", true))
                .as(Cure.RETENTION);
    }

    public static @Nullable Finding deadLetters(GroupCase group) {
        long keptMs = group.spec().deadRetentionMs();
        long leftMs = Math.max(0, group.group().oldestDeadLetterMs() + keptMs - group.nowMs());
        if (group.group().deadLetters() == 0
                || leftMs > Math.min(DAY_MS, Math.max(keptMs / 4, Math.min(HOUR_MS, keptMs * 3 / 4)))) {
            return null;
        }
        String longer = Units.duration(Math.min(365_000 * DAY_MS, Math.max(2 * keptMs, DAY_MS)));
        return Draft.of(Code.DATA_EXPIRING, Severity.WARNING, group)
                .with("expires_in_ms", leftMs)
                .with("dead_letters", group.group().deadLetters())
                .action(Cures.redrive(group))
                .action(Cures.edit(
                        group,
                        Phrase.of("Keep dead letters for {0}", "将死信保留 {0}", longer),
                        "--dead-retention",
                        "dead_retention",
                        longer))
                .say(
                        "The oldest of {0} will be deleted in {1}.",
                        "{0}中最早的将在 {1}后被删除。",
                        Say.count(group.group().deadLetters(), "dead letter", "条死信"),
                        Say.time((double) leftMs));
    }
}
