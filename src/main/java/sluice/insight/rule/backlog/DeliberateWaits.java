package sluice.insight.rule.backlog;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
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
import sluice.queue.group.GroupSnapshot;
import sluice.queue.log.Lane;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.spec.KeyRateLimit;
import sluice.setting.Text;

/** Explains the waits that priorities, tenants and the rate limit of keys cause. They were asked for, so they are only advice. */
public final class DeliberateWaits {
    private static final int MIN_TENANT_LAG = 50;

    private DeliberateWaits() {}

    public static @Nullable Finding starvedPriority(GroupCase group) {
        List<Long> outrankedMs = group.group().ordering().outrankedMs();
        if (group.spec().paused() || group.consumers() == 0) {
            return null;
        }
        for (int priority = Lane.MOST_URGENT; priority <= outrankedMs.size(); priority++) {
            long waitedMs = outrankedMs.get(priority - Lane.MOST_URGENT);
            if (waitedMs >= group.window().ms() / 2) {
                long starved = IntStream.rangeClosed(priority, Lane.LEAST_URGENT)
                        .mapToLong(group.group()::lag)
                        .sum();
                return Draft.of(Code.PRIORITY_STARVED, Severity.ADVICE, group)
                        .with("priority", (long) priority)
                        .with("starved", starved)
                        .with("starved_for_ms", waitedMs)
                        .action(Commands.run(
                                Phrase.of("See the lag of each priority", "查看各优先级的积压"),
                                "group",
                                "info",
                                group.queueName(),
                                "--group",
                                group.name()))
                        .action(Cures.showConsumers(group))
                        .say(
                                "Priority {0} has had no delivery for {1}, because more urgent messages take them all; {2} wait at that priority or below.",
                                "更紧急的消息占用了全部投递，优先级 {0} 已有 {1}没有投递；该优先级及以下有 {2}在等待。",
                                priority,
                                Say.time((double) waitedMs),
                                Say.messages(starved));
            }
        }
        return null;
    }

    public static @Nullable Finding tenantBacklog(GroupCase group) {
        GroupSnapshot.Ordering ordering = group.group().ordering();
        TenantBacklogs.Backlog largest = ordering.largestTenant();
        long lag = group.group().lag();
        if (largest == null
                || group.deliverable() < MIN_TENANT_LAG
                || 2 * largest.lag() <= ordering.countedLag()
                || group.oldestAgeMs() < group.window().recentMs()) {
            return null;
        }
        double share = Stretch.share(largest.lag(), ordering.countedLag());
        Phrase who = largest.tenant().isEmpty()
                ? new Phrase("Messages without a tenant make up", "没有租户的消息占")
                : Phrase.of("Tenant {0} holds", "租户 {0} 占", Text.quote(largest.tenant()));
        return Draft.of(Code.TENANT_BACKLOG, Severity.ADVICE, group)
                .with("tenant", largest.tenant())
                .with("tenant_lag", Math.min(lag, largest.lag())) // the count is some seconds older than the lag
                .with("tenants", ordering.tenants())
                .action(Commands.run(
                        Phrase.of("See the largest backlogs", "查看积压最多的租户"),
                        "tenants",
                        group.queueName(),
                        "--group",
                        group.name()))
                .say(
                        "{0} {1} of the {2} waiting; other tenants get their turns and do not wait behind it.",
                        "在等待的 {2}中，{0} {1}；其他租户照常轮流投递，不会排在其后。", who, Say.percent(share), Say.messages(lag));
    }

    public static @Nullable Finding keyRateLimit(GroupCase group) {
        KeyRateLimit limit = group.spec().keyRateLimit();
        long held = group.group().ordering().keyLimited();
        if (limit == null || held == 0) {
            return null;
        }
        return Draft.of(Code.KEY_RATE_LIMITED, Severity.ADVICE, group)
                .with("key_limited", held)
                .with("oldest_age_ms", group.oldestAgeMs())
                .action(Cures.edit(
                        group,
                        Phrase.of("If a key may have more, raise the limit", "如果单个键可以更频繁，提高限额"),
                        "--key-rate-limit-count",
                        "key_rate_limit.count",
                        Math.min(KeyRateLimit.MAX_COUNT, 2 * limit.count())))
                .say(
                        "The limit of {0} for each key in {1} holds back {2}, as it is meant to; other keys pass.",
                        "每个键在 {1}内最多 {0} 条的限制使 {2}按设定等待；其他键不受影响。",
                        limit.count(),
                        Say.time((double) limit.perMs()),
                        Say.messages(held));
    }
}
