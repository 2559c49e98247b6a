package sluice.expr;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Sender;
import sluice.queue.delivery.Envelope;
import sluice.setting.Json;

class MessageScopeTest {
    private static final MessageProperties PROPERTIES = new MessageProperties(
            1,
            60,
            "text/plain",
            "reply/1",
            new byte[] {1, -1},
            List.of(new UserProperty("lot", "old"), new UserProperty("lot", "new"), new UserProperty("批", "次")));
    private static final Message FULL = new Message(
            "厂/gate", "raw".getBytes(UTF_8), 2, true, new Sender("kiln-4", "ann", 5, "10.0.0.7", 4711), PROPERTIES);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            message.from                                              | kiln-4
            message.topic                                             | 厂/gate
            message.qos                                               | 2
            message.payload                                           | raw
            message.timestamp                                         | 1800000000123
            strlen(bin2hexstr(message.id))                            | 32
            str_eq(message.id, message.id)                            | true
            concat(message.flags.retain, message.flags.dup)           | truefalse
            message.headers.username                                  | ann
            concat(message.headers.protocol, message.headers.proto_ver) | mqtt5
            message.headers.peerhost                                  | 10.0.0.7
            message.headers.peername                                  | 10.0.0.7:4711
            message.headers.properties.User-Property.lot              | new
            message.headers.properties.'User-Property'.'批'           | 次
            message.headers.properties.Content-Type                   | text/plain
            message.headers.properties.Response-Topic                 | reply/1
            message.headers.properties.Message-Expiry-Interval        | 60
            message.headers.properties.Payload-Format-Indicator       | 1
            bin2hexstr(message.headers.properties.Correlation-Data)   | 01FF
            maps.get('from', message)                                 | kiln-4
            """)
    void theMessageIsSeenUnderEmqxNames(String source, String expected) throws EvaluationException {
        assertThat(Expression.compile(source).render(new MessageScope(FULL, Scopes.NOW_MS, ZoneOffset.UTC)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "message.headers.username",
                "message.headers.proto_ver",
                "message.headers.properties.Content-Type",
                "message.headers.properties.User-Property.lot",
                "message.payload.a",
                "payload.b",
                "payload.a.b",
                "payload.list.0",
                "topic"
            })
    void whatIsMissingIsUnbound(String source) {
        assertThatThrownBy(() -> Scopes.render(source, "{\"a\":1,\"list\":[1]}"))
                .hasMessage("\"" + source + "\" is unbound");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            123456789012345678901234567890 | 123456789012345678901234567890
            9007199254740993               | 9007199254740993
            1700000000.123456789012345     | 1700000000.123456789012345
            2.50                           | 2.5
            1.5e2                          | 150.0
            false                          | false
            "温"                           | 温
            """)
    void payloadValuesKeepTheirDigits(String json, String expected) throws EvaluationException {
        String payload = "\uFEFF {\"id\": " + json + "}\r\n";
        assertThat(Scopes.render("payload.id", payload)).isEqualTo(expected);
        assertThat(Scopes.withPayload(payload).payloadField("id")).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "\"\"", "{\"a\":1}", "[1]", "1e999999999"})
    void aFieldWithNoUsableTextIsNone(String json) {
        assertThat(Scopes.withPayload("{\"id\":" + json + "}").payloadField("id"))
                .isNull();
    }

    @Test
    void thePayloadIsParsedOnce() throws EvaluationException {
        // The field of plain JSON would be read with no tree at all.
        MessageScope scope = Scopes.withPayload("{id:1}");
        assertThat(scope.payloadField("id")).isEqualTo("1");
        Arrays.fill(scope.message().payload(), (byte) 0);
        assertThat(Expression.compile("concat(payload.id, json_value(message.payload, 'id'))")
                        .render(scope))
                .isEqualTo("11");
    }

    @Test
    void differentBytesNeverRenderAlike() throws EvaluationException {
        Expression raw = Expression.compile("message.payload");
        Set<String> keys = new HashSet<>();
        for (int i = 0; i < 65_536; i++) {
            String key = raw.render(new MessageScope(
                    Scopes.message(new byte[] {(byte) (i >> 8), (byte) i}), 0, ZoneOffset.UTC));
            assertThat(keys.add(new String(key.getBytes(UTF_8), UTF_8))).isTrue();
        }
        assertThat(keys).contains("\uFFFDFFFF").doesNotContain(Scopes.render("message.payload", "\uFFFDFFFF"));
        assertThat(Scopes.render("payload.id", "{\"id\":\"\\ud800\"}")).isEqualTo("\uFFFDEDA080");
    }

    @Test
    void aTypedResultKeepsItsType() throws EvaluationException {
        MessageScope scope =
                Scopes.withPayload("{\"n\":7,\"d\":0.10,\"s\":\"7\",\"b\":true,\"z\":null,\"o\":{\"a\":[1,\"é\"]}}");
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        Map<String, JsonNode> expected = Map.of(
                "payload.n", nodes.numberNode(7L),
                "payload.d", nodes.numberNode(new BigDecimal("0.10")),
                "payload.s", nodes.textNode("7"),
                "payload.b", nodes.booleanNode(true),
                "payload.z", nodes.nullNode(),
                "payload.o",
                        nodes.objectNode().set("a", nodes.arrayNode().add(1L).add("é")),
                "upper(payload.nope)", nodes.missingNode(),
                "json_value(message.payload, 'nope')", nodes.missingNode(),
                "hexstr2bin('FF')", nodes.binaryNode(new byte[] {-1}));
        for (Map.Entry<String, JsonNode> each : expected.entrySet()) {
            assertThat(Expression.compile(each.getKey()).evaluate(scope))
                    .as(each.getKey())
                    .isEqualTo(each.getValue());
        }
        assertThatThrownBy(() -> Expression.compile("upper(payload.n)").evaluate(scope))
                .isInstanceOf(EvaluationException.class);
    }

    @Test
    void aSinksPayloadIsBase64OnlyIfItIsNotText() throws EvaluationException {
        String padded = "abc" + "\0".repeat(2 << 20);
        assertThat(payloadForSink(padded.getBytes(UTF_8)).equals(padded)).isTrue();
        assertThat(payloadForSink(new byte[] {-1})).isEqualTo("/w==");
    }

    private static String payloadForSink(byte[] payload) throws EvaluationException {
        Message message = Scopes.message(payload);
        return Expression.compile("payload")
                .render(new MessageScope(message, 0, ZoneOffset.UTC).bind(Envelope.putContent(message, Json.object())));
    }

    @Test
    void extraBindingsAddVariablesWithoutHidingThePayload() throws EvaluationException {
        JsonNode envelope = Json.object().put("offset", 9).put("payload", "as text");
        MessageScope json =
                new MessageScope(Scopes.message("{\"a\":1}".getBytes(UTF_8)), 0, ZoneOffset.UTC).bind(envelope);
        MessageScope text =
                new MessageScope(Scopes.message("as text".getBytes(UTF_8)), 0, ZoneOffset.UTC).bind(envelope);
        assertThat(Expression.compile("concat(offset, payload.a, message.from)").render(json))
                .isEqualTo("91kiln-4");
        assertThat(Expression.compile("payload").render(text)).isEqualTo("as text");
        assertThat(Expression.compile("offset").evaluate(envelope).longValue()).isEqualTo(9);
    }
}
