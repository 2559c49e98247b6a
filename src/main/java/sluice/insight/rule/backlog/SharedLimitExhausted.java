package sluice.insight.rule.backlog;

import com.fasterxml.jackson.databind.node.ArrayNode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.queue.pacing.LimitUsage;
import sluice.setting.Json;

/** A shared rate limit is what holds a group's messages back. The user asked for that wait, so it is only advice. */
public final class SharedLimitExhausted {
    private static final int MAX_LISTED = 10;

    private SharedLimitExhausted() {}

    public static @Nullable Finding check(GroupCase group, ServerCase server) {
        if (!group.isHeldBySharedLimit() || RateLimited.byOwnLimit(group)) {
            return null;
        }
        return server.now().limits().stream()
                .filter(limit -> limit.name().equals(group.spec().sharedLimit())
                        && !limit.groups().isEmpty())
                .findFirst()
                .map(limit -> explain(group, limit))
                .orElse(null);
    }

    private static Finding explain(GroupCase group, LimitUsage limit) {
        LimitUsage.ByGroup own = limit.of(group.queueName(), group.name());
        LimitUsage.ByGroup largest = limit.groups().get(0);
        ArrayNode users = Json.MAPPER.createArrayNode();
        limit.groups().stream()
                .limit(MAX_LISTED)
                .forEach(each -> users.addObject()
                        .put("queue", each.queue())
                        .put("group", each.group())
                        .put("used_rate", Say.round(each.rate()))
                        .put("priority", each.priority()));
        Phrase others = largest.equals(own)
                ? Phrase.NONE
                : Phrase.of(
                        ", and {0} gets {1}/s{2}",
                        "，{0} 得到 {1} 条/秒{2}",
                        largest.queue() + "@" + largest.group(),
                        largest.rate(),
                        own != null && largest.priority() < own.priority()
                                ? Phrase.of(" because its messages are more urgent", "（它的消息更紧急）")
                                : Phrase.NONE);
        return Draft.of(Code.SHARED_LIMIT_EXHAUSTED, Severity.ADVICE, group)
                .withRates(group)
                .with("limit", limit.name())
                .with("rate_limit", limit.limit().rate())
                .with("users", users)
                .actions(List.of(
                        Commands.run(Phrase.of("See who uses the limit", "查看谁在使用该限速"), "limit", "info", limit.name()),
                        Commands.run(
                                Phrase.of(
                                        "Only if the provider's quota allows it, raise the limit", "仅当服务商的配额允许时，提高限速"),
                                "limit",
                                "set",
                                limit.name(),
                                "--rate",
                                Say.plain(Math.min(1e9, 2 * limit.limit().rate())))))
                .say(
                        "The shared limit {0} of {1}/s is used up and holds back {2}: this group gets {3}/s{4}.",
                        "共享限速 {0}（{1} 条/秒）已用尽，使 {2}等待：本消费组得到 {3} 条/秒{4}。",
                        limit.name(),
                        limit.limit().rate(),
                        Say.messages(group.group().lag()),
                        own == null ? 0.0 : own.rate(),
                        others);
    }
}
