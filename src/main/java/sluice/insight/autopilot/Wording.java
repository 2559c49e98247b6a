package sluice.insight.autopilot;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.rule.backlog.Capacity;
import sluice.insight.trend.GroupCase;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;

/** What the autopilot says of its steps. */
final class Wording {
    private Wording() {}

    private static Phrase change(Cure cure, JsonNode change) {
        return switch (cure) {
            case FRESH_FIRST -> new Phrase("serve new messages first", "优先处理新消息");
            case CONCURRENCY -> {
                List<String> settings = change.propertyStream()
                        .map(each -> each.getKey() + " = " + each.getValue())
                        .toList();
                yield new Phrase(String.join(" and ", settings), String.join("、", settings));
            }
            case RETRIES ->
                Phrase.of(
                        "give retries at most {0} of deliveries",
                        "重试最多占投递的 {0}", Say.percent(change.at("/retry/budget").asDouble()));
            case CONSUMERS ->
                Phrase.of(
                        "give the messages of {0} to other consumers",
                        "将 {0} 持有的消息转给其他消费者",
                        Say.names(change.path("consumers")
                                .valueStream()
                                .map(JsonNode::asText)
                                .toList()));
            case RETENTION -> new Phrase("keep unfinished messages past retention", "未处理完的消息超过保留期后继续保留");
            case REDRIVE -> new Phrase("redrive what died in the outage", "重新投递故障期间产生的死信");
            case EXPIRE -> new Phrase("pass over what has missed the deadline", "跳过超过时限的消息");
            case SHED ->
                Phrase.of(
                        "shed arrivals that would wait behind {0}",
                        "丢弃需排在 {0}之后的新消息",
                        Say.messages(change.at("/shed/above_lag").asLong()));
        };
    }

    static Phrase applied(Cure cure, JsonNode change) {
        return Phrase.of("Applied: {0}.", "已执行：{0}。", change(cure, change));
    }

    static Phrase wouldApply(Cure cure, JsonNode change) {
        return Phrase.of("Would apply: {0}.", "将会执行（仅记录）：{0}。", change(cure, change));
    }

    static Phrase takenBack(Cure cure, JsonNode change, Phrase reason) {
        return Phrase.of("Took back: {0}. {1}", "已撤回：{0}。{1}", change(cure, change), reason);
    }

    static Phrase overruled(Cure cure) {
        return Phrase.of(
                "A setting was edited, so the cure {0} is off until this incident ends.",
                "设置已被人工修改，本次事件中不再使用措施 {0}。", Fields.word(cure));
    }

    static Phrase noCure(Finding cause, GroupCase group) {
        int needed = Capacity.consumersNeeded(group);
        return Phrase.of(
                "No allowed cure can end this. {0} {1}",
                "允许的措施都无法解决此问题。{0}{1}",
                needed > group.consumers()
                        ? Phrase.of(
                                "It takes {0}, and has {1}.",
                                "需要 {0}，当前有 {1} 个。", Say.consumers(needed), group.consumers())
                        : new Phrase("More consumers would not help.", "增加消费者也无济于事。"),
                cause.summary());
    }
}
