package sluice.mqtt.connection;

import org.jspecify.annotations.Nullable;
import sluice.auth.Rights;
import sluice.engine.state.OutcomeTopic;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.message.Scheduling;
import sluice.message.TopicFilter;
import sluice.mqtt.wire.Reason;
import sluice.setting.Text;

/** Which topics a client may publish to. */
final class PublishRules {
    /** Where a Mosquitto bridge says whether it is up, also by its will. It could not connect if that were refused. */
    private static final TopicFilter BRIDGE_STATE = TopicFilter.parse("$SYS/broker/connection/+/state");

    private PublishRules() {}

    /** Why a message with a well-formed topic is refused; null if it is not. */
    static @Nullable Answer objection(Message message, Rights rights) {
        String topic = message.topic();
        if (topic.charAt(0) == '$') {
            if (OutcomeTopic.covers(topic)) {
                return objectionToOutcome(message);
            }
            topic = Scheduling.realTopic(topic);
            String reservation = MessageLimits.reservation(topic);
            if (reservation != null) {
                return new Answer(Reason.TOPIC_NAME_INVALID, Text.quote(topic) + " is refused: " + reservation + ".");
            }
            if (topic.startsWith("$SYS/") && !BRIDGE_STATE.matches(topic)) {
                return new Answer(Reason.NOT_AUTHORIZED, "Topics under $SYS/ belong to the server.");
            }
        }
        return rights.mayPublish(topic)
                ? null
                : new Answer(Reason.NOT_AUTHORIZED, "This client may not publish to " + Text.quote(topic) + ".");
    }

    /** The receipt is all the permission that an outcome needs. */
    private static @Nullable Answer objectionToOutcome(Message message) {
        try {
            OutcomeTopic.read(message);
            return null;
        } catch (IllegalArgumentException e) {
            return new Answer(Reason.TOPIC_NAME_INVALID, String.valueOf(e.getMessage()));
        }
    }
}
