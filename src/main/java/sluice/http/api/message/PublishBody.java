package sluice.http.api.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.http.rest.ApiError;
import sluice.http.rest.Schema;
import sluice.message.Due;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.message.MessageProperties;
import sluice.message.Scheduling;
import sluice.message.Sender;
import sluice.message.Topics;
import sluice.setting.Fields;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Times;

/** Reads a message as EMQX's publish routes take it, and holds it to the rules that MQTT would. */
final class PublishBody {
    enum Encoding {
        PLAIN,
        BASE64
    }

    static final int IMPLEMENTATION_ERROR = 0x83;
    static final int TOPIC_INVALID = 0x90;
    static final int QUOTA_EXCEEDED = 0x97;

    private static final int MAX_STRING_BYTES = 65_535;
    private static final long MAX_EXPIRY_SECONDS = 0xFFFF_FFFFL;
    private static final String DEFAULT_SENDER = "http_api";
    private static final Set<String> OWN_PROPERTIES = Set.of("sluice-id", "sluice-attempt", "sluice-receipt");

    static final Schema SCHEMA = Schema.object()
            .required("topic", Schema.TEXT)
            .required("payload", Schema.TEXT)
            .fields(Schema.words(Encoding.class), "payload_encoding", "encoding")
            .field("qos", Schema.between(0, 2).about("1 unless given"))
            .field("retain", Schema.BOOLEAN)
            .field("delay", Schema.DURATION.about("Publish it so much later: milliseconds, or text such as 90s"))
            .field("deliver_at", Schema.anyOf(Schema.INTEGER, Schema.TEXT).about("Publish it at this time"))
            .field("clientid", Schema.TEXT.about("The sender; " + DEFAULT_SENDER + " unless given"))
            .field(
                    "properties",
                    Schema.object()
                            .field("payload_format_indicator", Schema.between(0, 1))
                            .field(
                                    "message_expiry_interval",
                                    Schema.between(0, MAX_EXPIRY_SECONDS).about("Seconds"))
                            .fields(Schema.TEXT, "response_topic", "correlation_data", "content_type")
                            .field("correlation_data_encoding", Schema.words(Encoding.class))
                            .field("user_properties", Schema.MAP));

    private PublishBody() {}

    /** As {@link #read}, for a message that is really to be published. */
    static Message readToPublish(Fields in, String apiKey, int maxBytes, Scheduling scheduling, long nowMs) {
        List<MessageProperties.UserProperty> timing = new ArrayList<>(0);
        if (in.has("delay")) {
            Due due = in.parsed("delay", scheduling::delay);
            timing.add(new MessageProperties.UserProperty(Scheduling.DELAY, Long.toString(due.ms())));
        }
        if (in.has("deliver_at")) {
            Due due = in.parsed("deliver_at", written -> scheduling.time(written, nowMs));
            timing.add(new MessageProperties.UserProperty(Scheduling.DELIVER_AT, Times.format(due.ms())));
        }
        Message message = read(in, apiKey, maxBytes);
        if (message.topic().startsWith("$SYS/")) {
            throw refuse(in, "topic", TOPIC_INVALID, "Topics under $SYS/ belong to the server.");
        }
        if (!timing.isEmpty()) {
            if (Scheduling.isAskedBy(message)) {
                throw refuse(
                        in,
                        in.has("delay") ? "delay" : "deliver_at",
                        IMPLEMENTATION_ERROR,
                        "cannot be given to a message whose topic or user properties schedule it.");
            }
            message = withUserProperties(message, timing);
        }
        try {
            scheduling.read(message, nowMs);
        } catch (IllegalArgumentException e) {
            String field = in.has("delay")
                    ? "delay"
                    : in.has("deliver_at") ? "deliver_at" : message.topic().startsWith("$") ? "topic" : "properties";
            throw refuse(in, field, IMPLEMENTATION_ERROR, String.valueOf(e.getMessage()));
        }
        return message;
    }

    private static Message withUserProperties(Message message, List<MessageProperties.UserProperty> more) {
        MessageProperties properties = message.properties()
                .withUserProperties(Stream.concat(message.properties().userProperties().stream(), more.stream())
                        .toList());
        return message.withProperties(properties);
    }

    static Message read(Fields in, String apiKey, int maxBytes) {
        String topic = topic(in, "topic");
        if (topic.startsWith("$sluice/")) {
            throw refuse(
                    in, "topic", TOPIC_INVALID, "$sluice/ is for outcomes. Over HTTP, use the group's settle route.");
        }
        String reservation = MessageLimits.reservation(topic);
        if (reservation != null) {
            throw refuse(in, "topic", TOPIC_INVALID, Text.quote(topic) + " is refused: " + reservation + ".");
        }
        String clientId = mqttText(in, "clientid");
        Message message = new Message(
                topic,
                payload(in),
                (int) in.integer("qos", 1, 0, 2),
                in.bool("retain", false),
                clientId == null || clientId.isEmpty()
                        ? Sender.withApiKey(DEFAULT_SENDER, apiKey)
                        : Sender.named(clientId),
                properties(in.object("properties")));
        in.finish();
        String problem = MessageLimits.problem(message, maxBytes);
        if (problem != null) {
            throw refuse(in, "payload", QUOTA_EXCEEDED, problem);
        }
        return message;
    }

    static String topic(Fields in, String field) {
        String topic = in.parsed(field, PublishBody::checkUnicode);
        String problem = Topics.problemWithName(topic);
        if (problem != null) {
            throw ApiError.of(in.bad(field, Problem.NOT_A_TOPIC.with(Text.quote(topic), problem)))
                    .withReasonCode(TOPIC_INVALID);
        }
        return topic;
    }

    static byte[] payload(Fields in) {
        Encoding encoding = in.choice("payload_encoding", in.choice("encoding", Encoding.PLAIN));
        if (in.has("payload") && !in.raw("payload").isTextual()) {
            throw in.bad("payload", "must be a string. To publish JSON or a number, send its text.");
        }
        return bytes(in, "payload", encoding);
    }

    private static byte[] bytes(Fields in, String field, Encoding encoding) {
        String text = in.parsed(field, PublishBody::checkUnicode);
        if (encoding == Encoding.PLAIN) {
            return text.getBytes(UTF_8);
        }
        try {
            // The base64 command wraps its lines.
            return Base64.getDecoder().decode(text.replace("\n", "").replace("\r", ""));
        } catch (IllegalArgumentException e) {
            throw refuse(in, field, IMPLEMENTATION_ERROR, "is not base64: " + e.getMessage() + ".");
        }
    }

    private static MessageProperties properties(Fields in) {

        MessageProperties properties = new MessageProperties(
                (int) in.integer("payload_format_indicator", MessageProperties.ABSENT, 0, 1),
                in.integer("message_expiry_interval", MessageProperties.ABSENT, 0, MAX_EXPIRY_SECONDS),
                mqttText(in, "content_type"),
                in.has("response_topic") ? topic(in, "response_topic") : null,
                correlationData(in),
                userProperties(in));
        in.finish();
        return properties;
    }

    static byte @Nullable [] correlationData(Fields in) {
        Encoding encoding = in.choice("correlation_data_encoding", Encoding.PLAIN);
        byte[] data = in.has("correlation_data") ? bytes(in, "correlation_data", encoding) : null;
        if (data != null && data.length > MAX_STRING_BYTES) {
            throw in.bad("correlation_data", "is longer than MQTT's limit of " + MAX_STRING_BYTES + " bytes.");
        }
        return data;
    }

    static List<MessageProperties.UserProperty> userProperties(Fields in) {
        Fields given = in.object("user_properties");
        List<MessageProperties.UserProperty> properties = new ArrayList<>();
        for (Map.Entry<String, JsonNode> property : in.raw("user_properties").properties()) {
            String name = property.getKey();
            try {
                checkMqttText(name);
            } catch (IllegalArgumentException e) {
                throw in.bad("user_properties", "the name " + Text.quote(name) + " " + e.getMessage());
            }
            String value = mqttText(given, name);
            if (value != null && !OWN_PROPERTIES.contains(name)) {
                properties.add(new MessageProperties.UserProperty(name, value));
            }
        }
        return List.copyOf(properties);
    }

    private static @Nullable String mqttText(Fields in, String field) {
        return in.has(field) ? in.parsed(field, PublishBody::checkMqttText) : null;
    }

    /** A subscriber that was sent any other would have to drop its connection. */
    private static String checkMqttText(String text) {
        if (text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("holds a NUL character, which MQTT forbids.");
        }
        return checkLength(text);
    }

    private static String checkLength(String text) {
        if (checkUnicode(text).getBytes(UTF_8).length > MAX_STRING_BYTES) {
            throw new IllegalArgumentException("is longer than MQTT's limit of " + MAX_STRING_BYTES + " bytes.");
        }
        return text;
    }

    /** JSON can spell half of a surrogate pair, which UTF-8 would silently turn into a question mark. */
    private static String checkUnicode(String text) {
        if (!UTF_8.newEncoder().canEncode(text)) {
            throw new IllegalArgumentException("holds half of a surrogate pair, so it is not Unicode text.");
        }
        return text;
    }

    private static ApiError refuse(Fields in, String field, int reasonCode, String problem) {
        return ApiError.of(in.bad(field, problem)).withReasonCode(reasonCode);
    }
}
