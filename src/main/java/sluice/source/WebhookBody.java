package sluice.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import sluice.message.ClientEvent;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Sender;
import sluice.message.Topics;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Times;

/**
 * What one webhook request holds: an event as EMQX sends it, or an array of them. Fields that Sluice has no use for are
 * passed over, since each release of EMQX adds some.
 *
 * @param clientEvents those of clients that came or went, which are also counted in {@code otherEvents}
 * @param leftOut what was wrong with each property or time that a message is kept without
 */
record WebhookBody(List<Message> messages, List<Message> clientEvents, int otherEvents, List<String> leftOut) {
    private enum Encoding {
        PLAIN,
        BASE64
    }

    private static final int MAX_EVENTS = 10_000;

    /** A tree takes many times the memory of its text, so the size of a body alone does not bound it. */
    private static final int MAX_TOKENS = 500_000;

    /** What EMQX writes for a value that it does not have. */
    private static final String UNDEFINED = "undefined";

    /** Decimals keep their digits, so that an embedded 48.0 or 0.1000000000000000055 is stored as it came. */
    private static final ObjectMapper MAPPER = Json.MAPPER
            .copyWith(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Json.MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

    /** @throws Refusal if any part of it is wrong */
    static WebhookBody read(byte[] bytes, ZoneId zone, long nowMs) {
        JsonNode tree = tree(bytes);
        if (tree.isMissingNode()) {
            throw Refusal.badRequest("The body is empty. Send a JSON object with topic and payload.");
        }
        int events = tree.isArray() ? tree.size() : 1;
        if (events > MAX_EVENTS) {
            throw Refusal.badRequest("The array has " + events + " items, and the limit is " + MAX_EVENTS + ".");
        }
        List<Message> messages = new ArrayList<>(events);
        List<String> leftOut = new ArrayList<>();
        List<Message> clientEvents = new ArrayList<>();
        for (int i = 0; i < events; i++) {
            JsonNode event = tree.isArray() ? tree.get(i) : tree;
            Fields in = new Fields(event, tree.isArray() ? "[" + i + "]" : "");
            if (!in.has("event") || in.text("event").strip().equalsIgnoreCase("message.publish")) {
                long upstreamAtMs =
                        Objects.requireNonNullElse(optional(() -> upstreamAtMs(in, zone, nowMs), leftOut), 0L);
                messages.add(message(in, upstreamAtMs, leftOut));
            } else {
                Optional.ofNullable(optional(() -> clientEvent(in, event), leftOut))
                        .ifPresent(clientEvents::add);
            }
        }
        return new WebhookBody(messages, clientEvents, events - messages.size(), leftOut);
    }

    /** The event as EMQX wrote it is the payload. Null if it is of another kind, or names no client. */
    private static @Nullable Message clientEvent(Fields in, JsonNode event) {
        ClientEvent kind = ClientEvent.named(in.text("event").strip());
        return kind == null || known(in, "clientid") == null
                ? null
                : kind.message(sender(in, kind.topic()), Json.write(event));
    }

    private static JsonNode tree(byte[] bytes) {
        try {
            return MAPPER.readTree(bytes);
        } catch (JsonProcessingException e) {
            throw Json.malformed(e);
        } catch (IOException | NumberFormatException e) {
            throw Refusal.badRequest("Malformed JSON: " + Text.cut(String.valueOf(e.getMessage()), 300));
        }
    }

    /** A broker drops what is answered 400, so a fault in a part that the message can do without costs only that part. */
    private static <T> @Nullable T optional(Supplier<@Nullable T> part, List<String> leftOut) {
        try {
            return part.get();
        } catch (Refusal refusal) {
            leftOut.add(refusal.getMessage());
            return null;
        }
    }

    private static long upstreamAtMs(Fields in, ZoneId zone, long nowMs) {
        if (known(in, "publish_received_at") == null) {
            return 0;
        }
        return in.parsed("publish_received_at", text -> {
            Instant time = Times.read(text, zone, nowMs);
            if (time.isBefore(Times.EARLIEST_PLAUSIBLE)) {
                throw new IllegalArgumentException(Text.quote(text) + " is before 2001.");
            }
            return time.toEpochMilli();
        });
    }

    private static Message message(Fields in, long upstreamAtMs, List<String> leftOut) {
        String topic = in.parsed("topic", MqttText::checkUnicode);
        return new Message(
                topic,
                payload(in),
                number(in, "qos", 1, 2).intValue(),
                object(in, "flags").bool("retain", false),
                sender(in, topic),
                properties(object(in, "pub_props"), leftOut),
                known(in, "id"),
                null,
                upstreamAtMs);
    }

    private static byte[] payload(Fields in) {
        JsonNode payload = in.raw("payload");
        boolean base64 = in.choice("payload_encoding", Encoding.PLAIN) == Encoding.BASE64;
        if (!base64 && !payload.isTextual() && !payload.isMissingNode()) {
            return Json.write(payload);
        }
        String text = in.parsed("payload", MqttText::checkUnicode);
        try {
            // The base64 command wraps its lines.
            return base64 ? Base64.getDecoder().decode(text.replace("\n", "").replace("\r", "")) : text.getBytes(UTF_8);
        } catch (IllegalArgumentException e) {
            throw in.bad("payload", "is not base64: " + e.getMessage() + ".");
        }
    }

    /** With no client id the topic stands in, so that different devices are never taken for one. */
    private static Sender sender(Fields in, String topic) {
        String peer = Objects.requireNonNullElse(known(in, "peername"), "");
        String port = peer.substring(peer.lastIndexOf(':') + 1);
        boolean hasPort = !port.isEmpty() && port.length() <= 5 && port.chars().allMatch(c -> c >= '0' && c <= '9');
        return new Sender(
                Objects.requireNonNullElse(known(in, "clientid"), topic),
                in.has("username") ? Objects.requireNonNullElse(known(in, "username"), "") : null,
                0,
                known(in, "peerhost"),
                hasPort ? Integer.parseInt(port) : 0);
    }

    private static MessageProperties properties(Fields in, List<String> leftOut) {
        long absent = MessageProperties.ABSENT;
        Long format = optional(() -> number(in, "Payload-Format-Indicator", absent, 1), leftOut);
        String correlation = optionalText(in, "Correlation-Data", MqttText::checkLength, leftOut);
        MessageProperties properties = new MessageProperties(
                format == null ? MessageProperties.ABSENT : format.intValue(),
                number(in, "Message-Expiry-Interval", absent, 0xFFFF_FFFFL),
                optionalText(in, "Content-Type", MqttText::check, leftOut),
                optionalText(in, "Response-Topic", WebhookBody::checkTopic, leftOut),
                correlation == null ? null : correlation.getBytes(UTF_8),
                userProperties(in, leftOut));
        return properties.isEmpty() ? MessageProperties.NONE : properties;
    }

    private static @Nullable String optionalText(
            Fields in, String field, UnaryOperator<String> check, List<String> leftOut) {
        return in.has(field) ? optional(() -> in.parsed(field, check), leftOut) : null;
    }

    private static String checkTopic(String topic) {
        String problem = Topics.problemWithName(MqttText.check(topic));
        if (problem != null) {
            throw new IllegalArgumentException("is not a topic: " + problem + ".");
        }
        return topic;
    }

    /** The pairs keep order and repeated names, which the object loses. */
    private static List<UserProperty> userProperties(Fields in, List<String> leftOut) {
        String field = in.raw("User-Property-Pairs").isArray() ? "User-Property-Pairs" : "User-Property";
        Iterable<JsonNode> pairs = field.equals("User-Property-Pairs")
                ? in.raw(field)
                : in.raw(field)
                        .propertyStream()
                        .map(each -> Json.object().put("key", each.getKey()).<JsonNode>set("value", each.getValue()))
                        .toList();
        List<UserProperty> properties = new ArrayList<>();
        for (JsonNode item : pairs) {
            Fields pair = new Fields(item, in.pathOf(field));
            String name = optionalText(pair, "key", MqttText::check, leftOut);
            String value = optionalText(pair, "value", MqttText::check, leftOut);
            if (name != null && value != null && !MqttText.isOwnProperty(name)) {
                properties.add(new UserProperty(name, value));
            }
        }
        return properties;
    }

    /** PHP and Lua write an empty object as []. */
    private static Fields object(Fields in, String field) {
        return in.raw(field).isArray() && in.raw(field).isEmpty()
                ? new Fields(Json.object(), in.pathOf(field))
                : in.object(field);
    }

    /** Some encoders write 1 as 1.0. */
    private static Long number(Fields in, String field, long fallback, long max) {
        JsonNode value = in.raw(field);
        boolean plain = value.canConvertToInt()
                && value.doubleValue() == value.intValue()
                && value.intValue() >= 0
                && value.intValue() <= max;
        return plain ? value.longValue() : in.integer(field, fallback, 0, max);
    }

    private static @Nullable String text(Fields in, String field) {
        return in.has(field) ? in.parsed(field, MqttText::check) : null;
    }

    private static @Nullable String known(Fields in, String field) {
        String text = text(in, field);
        return text == null || text.isEmpty() || text.equals(UNDEFINED) ? null : text;
    }
}
