package sluice.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperatorsTest {
    private static final String PAYLOAD = """
    {"t":21.5,"s":"30","id":9007199254740993,"a-1":7,"a":3,"none":null,"blank":"","word":"hot","on":1,
     "r":[{"v":1,"温":[4,5]},{"v":null}],"tags":["x",2]}""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    1 + 2 * 3 - 4 | 3
    (1 + 2) * -payload.a | -9
    10 - 3 - 2 | 5
    7 / 2 | 3.5
    100 / 10 | 10
    1 / 3 | 0.3333333333333333333333333333333333
    -7 % 4 | -3
    0.1 + 0.2 = 0.3 | true
    payload.id + 2 | 9007199254740995
    payload.id = 9007199254740992 | false
    payload.a-1 | 7
    payload.a - 1 | 2
    payload.s + 1 | 31
    3 = 3.0 and payload.s = 30 and payload.s > '4' and 'b' >= 'a' and 3 <= 3 | true
    3 < 3 or 3 > 3 or 3 != 3.0 or payload.word = 3 | false
    payload.x < 1 or payload.x != 1 or payload.none != 1 or payload.blank < 1 or payload.x + 1 > 0 | false
    true or true and false | true
    not payload.t > 30 and not payload.x | true
    not (1 + 2) * 2 > 7 | true
    not (payload.t > 30 or payload.on) | false
    coalesce(not(payload.x), 'unbound') | unbound
    payload.on = true | true
    payload.word > 1 or payload.t > 1 | true
    payload.s in [payload.x, 1, 30.0] and 2 in payload.tags and 'y' not in payload.tags | true
    payload.x in [1] or payload.x not in [1] | false
    payload.r[0].v + payload.r[0].'温'[payload.on] | 6
    coalesce(payload.r[2].v, payload.r[1].v, payload.t[0], 'none') | none
    topic_split(message.topic)[1] | gate
    iif(payload.t > 20, 'warm', 'cold') | warm
    """)
    void gives(String source, String result) throws EvaluationException {
        assertThat(Scopes.render(source, PAYLOAD)).isEqualTo(result);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    1 / (payload.a - 3) | divides by zero
    payload.word + 1 | + needs numbers, but is given "hot"
    payload.word > 1 or false | "hot" cannot be compared with 1
    payload.t and true | 21.5 is not true or false
    payload.x * 2 | is unbound
    payload.r[payload.t] | an index is a whole number
    1 in payload.t | in needs an array
    '1e999' * '1e999' | more than 1,000 digits
    """)
    void fails(String source, String cause) {
        assertThatThrownBy(() -> Scopes.render(source, PAYLOAD))
                .isInstanceOf(EvaluationException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aPayloadThatCannotBeReadIsNotAMissingValue() {
        assertThatThrownBy(() -> Scopes.render("payload.t > 1", "{\"t\":nan}"))
                .hasMessageContaining("cannot be read as JSON");
    }

    @Test
    void readsAPayloadThatIsAnArrayOrALineOfCsv() throws EvaluationException {
        assertThat(Scopes.render("payload[1][0]", "[0,[8]]")).isEqualTo("8");
        assertThat(Scopes.render("concat(csv(message.payload))", "\uFEFFa,b\r\n"))
                .isEqualTo("ab");
    }

    @Test
    void aTimeWithoutAZoneIsInTheServers() throws EvaluationException {
        MessageScope scope = new MessageScope(Scopes.message(new byte[0]), 0, ZoneId.of("Asia/Shanghai"));
        assertThat(Expression.compile("parse_time('30 DEC 26 8:00 am', 'd MMM yy h:mm a')")
                        .render(scope))
                .isEqualTo("1798588800000");
    }

    @Test
    void nestingIsLimitedAndALongChainIsNotNesting() throws EvaluationException {
        assertThat(Scopes.render("1" + "+1".repeat(2047), "")).isEqualTo("2048");
        assertThat(Scopes.render("not(".repeat(32) + "true" + ")".repeat(32), ""))
                .isEqualTo("true");
        for (String opening : List.of("(", "-", "not ", "a[")) {
            assertThatThrownBy(() -> Expression.compile(opening.repeat(1000) + "a"))
                    .hasMessageContaining("more than 32 deep");
        }
    }
}
