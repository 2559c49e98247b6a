package sluice.expr;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.setting.Json;
import sluice.setting.Refusal;

class JsonPayloadTest {
    private static final Expression BOTH = Expression.compile("concat(payload.id, '/', payload.o.n)");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"id\":\"d1\",\"o\":{\"n\":7}}\0",
                "{\"id\":\"d1\",\"o\":{\"n\":7}}\r\n\0\0\0",
                "{\"id\":\"d1\",\"o\":{\"n\":7}}\0\"old\":5}",
                "\uFEFF{\"id\":\"d1\",\"o\":{\"n\":7}}\0",
                "{'id': 'd1', 'o': {'n': 7}}",
                "{id:\"d1\",o:{n:7,},}",
                "{\"id\":\"d1\", /* a note */ \"o\":{\"n\":007}}",
                "{\"id\":\"d1\",\"o\":{\"n\":+7},\"a\":.5,\"b\":5.,\"c\":\"two\nlines\"}"
            })
    void looseJsonIsReadWhole(String payload) throws EvaluationException {
        assertThat(BOTH.render(Scopes.withPayload(payload))).isEqualTo("d1/7");
        assertThat(Scopes.withPayload(payload).payload().problem()).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nan",
                "-nan",
                "NaN",
                "inf",
                "-Infinity",
                "ovf",
                "None",
                "True",
                "undefined",
                "0x1F",
                "21.5C",
                "1.#QNAN",
                "",
                "21,5",
                "[1,nan]",
                "[{\"a\":nan}]",
                "{\"x\":nan}",
                "\"C:\\data\"",
                "\"a \"b\", c\"",
                "\"25\u00B0C\"",
                "2026-03-02T09:15:00",
                "1e99999999999"
            })
    void aFlawHidesNoOtherFieldAndIsNamedWhenRead(String flawed) throws EvaluationException {
        for (String layout : List.of(
                "{\"h\":%s,\"id\":\"d1\",\"o\":{\"n\":7}}",
                "{\"id\":\"d1\",\"o\":{\"n\":7},\"h\":%s}\0",
                "{\"id\":\"d1\",\"o\":{\"h\":%1$s,\"n\":7},\"h\":%1$s}")) {
            MessageScope scope = scope(layout.formatted(flawed).getBytes(ISO_8859_1));
            assertThat(BOTH.render(scope)).isEqualTo("d1/7");
            assertThat(scope.payloadField("id")).isEqualTo("d1");
            assertThat(scope.payloadField("h")).isNull();
            assertThat(Expression.compile("coalesce(payload.h, 'none')").render(scope))
                    .isEqualTo("none");
            assertThatThrownBy(() -> Expression.compile("payload.h").evaluate(scope))
                    .hasMessageStartingWith("the payload cannot be read as JSON at line 1, column ");
        }
    }

    @Test
    void aFieldThatAFlawedObjectSurelyLacksIsOnlyMissing() throws EvaluationException {
        assertThat(Expression.compile("payload.x")
                        .evaluate(Scopes.withPayload("{\"h\":nan,\"id\":1} OK"))
                        .isMissingNode())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                     | the payload is empty
            [{"id":1}]             | the payload is a JSON array, not an object with the field "id"
            21.5                   | the payload is a JSON number, not an object with the field "id"
            d1,21.5                | at line 1, column 1: it has "d1,21.5"
            21.5,d1                | at line 1, column 1: it has "21.5,d1"
            {"温":1,"id":nan}      | at line 1, column 13: "nan" is not a value
            {"id":,"a":1}          | at line 1, column 7: the value is missing
            {"id":12               | at line 1, column 7: it ends before its quotes and brackets are closed
            {"a":"x                | at line 1, column 8: it ends before its quotes and brackets are closed
            {"a":1 "id":2}         | at line 1, column 6: "1 \\"id\\":2" is not a value
            {"a":{"b":1}},"id":2}  | at line 1, column 14: ",\\"id\\":2}" follows the object
            {"id":1} {"id":2}      | at line 1, column 10: a second JSON value starts there
            """)
    void theReasonSaysWhereAndWhy(String payload, String reason) {
        for (String source : List.of("payload.id", "json_value(message.payload, 'id')")) {
            assertThatThrownBy(() -> Expression.compile(source).evaluate(Scopes.withPayload(payload)))
                    .hasMessageEndingWith(reason);
        }
    }

    @Test
    void aFieldThatMayBeInTheLostPartIsNotMadeUpFor() throws EvaluationException {
        String key = "coalesce(payload.id, message.from)";
        assertThat(Scopes.render(key, "{\"id\":\"d1\",\"t\":2")).isEqualTo("d1");
        assertThat(Scopes.render(key, "d1,21.5")).isEqualTo("kiln-4");
        assertThatThrownBy(() -> Scopes.render(key, "{\"t\":2,\n\"i")).hasMessageContaining("line 2, column 3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "+32", "'a'", "5.", "21.5 C", "[1] hot", "{\"h\":nan}", "{\"a\":1} OK"})
    void textThatOnlyResemblesJsonStaysText(String payload) throws EvaluationException {
        MessageScope scope = new MessageScope(Scopes.message(payload.getBytes(UTF_8)), 0, ZoneOffset.UTC)
                .bind(Json.object().put("payload", payload));
        assertThat(Expression.compile("payload").render(scope)).isEqualTo(payload);
    }

    @Test
    void aScalarAndUtf16AreRead() throws EvaluationException {
        for (String scalar : List.of("21.5", "21.5\n", "21.5\r\n\0", "\"21.5\"")) {
            assertThat(Scopes.render("payload", scalar)).isEqualTo("21.5");
        }
        String payload = "{\"id\":\"温\",\"o\":{\"n\":7}}";
        assertThat(BOTH.render(scope(payload.getBytes(UTF_16)))).isEqualTo("温/7");
        assertThat(BOTH.render(scope(payload.getBytes(UTF_16LE)))).isEqualTo("温/7");
    }

    @Test
    void whatIsBeyondALimitIsAFlaw() throws EvaluationException {
        for (String big : List.of("[".repeat(128) + "]".repeat(128), "[" + "1,".repeat(500_000) + "1]")) {
            String payload = "{\"id\":1,\"a\":" + big + "}";
            assertThat(Scopes.render("payload.id", payload)).isEqualTo("1");
            assertThatThrownBy(() -> Scopes.render("payload.a", payload)).hasMessageContaining("beyond the limits");
        }
        assertThatThrownBy(() -> Scopes.render("payload.id", "{" + "\"h\":nan,".repeat(50_000) + "\"id\":1}"))
                .hasMessageContaining("too many flaws");
    }

    @Test
    void noDamageThrowsAndACutNeverChangesAValue() throws EvaluationException {
        byte[] clean = "{\"a\":[1,{\"b\":\"x,}\"}],\"o\":{\"n\":75},\"id\":1234,\"s\":\"温\\\"\"}".getBytes(UTF_8);
        for (int length = 0; length <= clean.length; length++) {
            assertThat(scope(Arrays.copyOf(clean, length)).payloadField("id")).isIn(null, "1234");
        }
        Random random = new Random(1);
        byte[] signs = "{}[]\",:'\\\0 \u00FF".getBytes(ISO_8859_1);
        for (int i = 0; i < 5000; i++) {
            byte[] damaged = clean.clone();
            random.ints(3, 0, clean.length).forEach(at -> damaged[at] = signs[random.nextInt(signs.length)]);
            JsonPayload payload = JsonPayload.read(damaged);
            assertThat(payload.whole() == null).isEqualTo(payload.problem() != null);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{\"a\":NaN}", "{\"a\":+1}", "{/**/}", "{} {}", "{\"a\":[", "{\"a\":\u001e1}", "deep", "long"})
    void aRefusedRequestNamesNoSettingOfJackson(String body) {
        String json = body.equals("deep") ? "[".repeat(200) : body.equals("long") ? "1".repeat(2000) : body;
        assertThatThrownBy(() -> Json.read(json.getBytes(UTF_8)))
                .isInstanceOf(Refusal.class)
                .message()
                .doesNotContain("`", "Feature", "ALLOW", "StreamRead");
    }

    private static MessageScope scope(byte[] payload) {
        return new MessageScope(Scopes.message(payload), Scopes.NOW_MS, ZoneOffset.UTC);
    }
}
