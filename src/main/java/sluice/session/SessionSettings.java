package sluice.session;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.memory.MemoryBudget;
import sluice.message.Message;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/**
 * The limits on ordinary subscriptions, sessions and retained messages.
 *
 * @param maxInflight unacknowledged messages to one client
 * @param maxWaiting messages that wait for one client behind those in flight
 */
public record SessionSettings(
        int maxInflight, int maxWaiting, int maxSessions, long maxRetained, List<TopicRule> topicRules) {

    public static final SessionSettings DEFAULTS = parse(new Fields(Json.object(), "mqtt"));

    /** Reads its share of the {@code mqtt} block, which the caller finishes. */
    public static SessionSettings parse(Fields mqtt) {
        return new SessionSettings(
                (int) mqtt.integer("max_inflight", 32, 1, 10_000),
                (int) mqtt.integer("max_mqueue_len", 100_000, 1, 100_000_000),
                (int) Math.min(
                        mqtt.integer("max_sessions", 200_000, 0, Integer.MAX_VALUE), MemoryBudget.mostSessions()),
                mqtt.integer("max_retained_messages", 1_000_000, 0, Units.INFINITE),
                topicRules(mqtt));
    }

    private static List<TopicRule> topicRules(Fields mqtt) {
        JsonNode rules = mqtt.raw("topic_rules");
        if (!rules.isArray() && !rules.isMissingNode()) {
            throw mqtt.bad("topic_rules", "must be a list, such as [{topic = \"cmd/#\", message_expiry = 5m}].");
        }
        return IntStream.range(0, rules.size())
                .mapToObj(i -> TopicRule.parse(new Fields(rules.get(i), mqtt.pathOf("topic_rules") + "." + i)))
                .toList();
    }

    /** The message, with its rule's expiry if it has none of its own. */
    public Message withExpiry(Message message) {
        TopicRule rule = ruleFor(message.topic());
        return rule == null ? message : rule.apply(message);
    }

    public boolean queuesOffline(String topic) {
        TopicRule rule = ruleFor(topic);
        return rule == null || rule.queueOffline();
    }

    private @Nullable TopicRule ruleFor(String topic) {
        for (TopicRule rule : topicRules) {
            if (rule.filter().matches(topic)) {
                return rule;
            }
        }
        return null;
    }
}
