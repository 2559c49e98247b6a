package sluice.message;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the server publishes when a client comes or goes, under EMQX's names. */
public enum ClientEvent {
    CONNECTED("$events/client/connected", "client.connected"),
    DISCONNECTED("$events/client/disconnected", "client.disconnected");

    private final String topic;
    private final String event;

    ClientEvent(String topic, String event) {
        this.topic = topic;
        this.event = event;
    }

    /** Whether a topic is among those that only the server publishes to. */
    public static boolean covers(String topic) {
        return topic.startsWith("$events/client/");
    }

    /** Null for any other event of EMQX's. */
    public static @Nullable ClientEvent named(String event) {
        return Stream.of(values())
                .filter(each -> each.event.equalsIgnoreCase(event))
                .findAny()
                .orElse(null);
    }

    public String topic() {
        return topic;
    }

    /** The value of the field {@code event}. */
    public String event() {
        return event;
    }

    public Message message(Sender client, byte[] json) {
        return new Message(topic, json, 1, false, client, MessageProperties.NONE);
    }
}
