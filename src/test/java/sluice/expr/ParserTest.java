package sluice.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;

class ParserTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            concat('a', uper(x))    | 13 | unknown function "uper". Did you mean "upper"?
            getenv('HOME')          | 1  | unknown function "getenv"
            lower('a', 'b')         | 1  | lower takes 1 argument, but is given 2
            trim(substr('a'))       | 6  | substr takes 2 to 3 arguments, but is given 1
            concat()                | 1  | concat takes 1 or more arguments
            regex_match(x, '(a')    | 16 | Unclosed group
            regex_match(x, '[a')    | 16 | Unclosed character class
            regex_match(x, '{9}')   | 16 | Nothing to repeat
            regex_match(x, '(?x)a') | 16 | Unsupported kind of group
            hash('md4', x)          | 6  | "md4" is not one of md5
            pad(x, 3, 'left')       | 11 | "left" is not one of trailing, leading, both
            concat('温', 'a         | 13 | never closed
            lower(x                 | 8  | expected a comma or ), but the expression ends
            ``                      | 1  | the expression ends
            a == b | 3 | The operators are
            a > 1 AND b | 7 | The operators are
            1 < a < 3 | 7 | cannot be chained
            payload.a- 1 | 12 | subtraction needs a space
            (a + 1 | 7 | expected ), but the expression ends
            a + | 4 | the expression ends
            a in 'x' | 6 | needs an array
            parse_time(a, '%Y-%m-%d') | 15 | a year, a month and a day
            parse_time(a, 'yyyy-MM-dd hh:mm') | 15 | the hour of the day
            ${clientid}             | 1  | without ${...}
            payload.a[-1] | 11 | a whole number from 0
            payload.温度            | 9  | in quotes
            ['a']                   | 1  | only be an argument
            1.0e999                 | 1  | too large
            """)
    void aMistakeIsRefusedWithItsPlaceAndCause(String source, int position, String cause) {
        assertThatThrownBy(() -> Expression.compile(source))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("at position " + position + " ", cause);
    }

    @Test
    void anyLineEndIsWhiteSpaceAndTheSourceIsKept() throws EvaluationException {
        String source = "\uFEFFconcat (\r\n\t'a' ,\r\n message..from\r\n)\r\n";
        assertThat(Scopes.render(source, "")).isEqualTo("akiln-4");
        assertThat(Expression.compile(source)).hasToString(source);
    }

    @Test
    void aQuotedKeyMayHoldAnything() throws EvaluationException {
        assertThat(Scopes.render("payload.'a.b'.\"温 度\".c", "{\"a.b\":{\"温 度\":{\"c\":5}}}"))
                .isEqualTo("5");
    }

    @Test
    void nestingAndLengthAreLimited() throws EvaluationException {
        assertThat(Scopes.render("lower(".repeat(32) + "'A'" + ")".repeat(32), ""))
                .isEqualTo("a");
        assertThatThrownBy(() -> Expression.compile("lower(".repeat(33) + "'A'" + ")".repeat(33)))
                .hasMessageContaining("more than 32 deep");
        assertThatThrownBy(() -> Expression.compile("[".repeat(4096))).hasMessageContaining("more than 32 deep");
        assertThat(Scopes.render("'" + "a".repeat(4094) + "'", "")).hasSize(4094);
        assertThatThrownBy(() -> Expression.compile("a".repeat(4097))).hasMessageContaining("limit is 4096");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            paylod.id | "paylod" is not a variable. Did you mean "payload"?
            Payload.id | Did you mean "payload"?
            device_id | A payload's field is payload.device_id
            clientid | Did you mean "message.from"?
            coalesce(payload.a, mesage.from) | at position 21
            message.form | message has no "form". Did you mean "from"?
            message.clientid | Did you mean "message.from"?
            message.payload.pump.id | Did you mean "payload.pump.id"?
            message.topic.first | message.topic has no fields
            message.flags.retained | Did you mean "retain"?
            message.headers.usrname | Did you mean "username"?
            message.headers.client_attrs.site | message.headers has no "client_attrs"
            message.headers.properties.user-property.lot | Did you mean "User-Property"?
            message.headers.properties.User-Property.lot.no | Put a name that holds a dot in quotes
            """)
    void aVariableThatCanNeverExistIsRefusedWithTheNearestName(String source, String said) {
        assertThatThrownBy(() -> Expression.compile(source).checkVariables()).hasMessageContaining(said);
    }

    @Test
    void everyVariableOfAFullMessageIsAccepted() throws EvaluationException {
        Message full = new Message(
                "t",
                new byte[] {'1'},
                1,
                true,
                new Sender("c", "u", 5, "127.0.0.1", 9),
                new MessageProperties(
                        1,
                        1,
                        "text/plain",
                        "r",
                        new byte[] {'c'},
                        List.of(new MessageProperties.UserProperty("lot", "7"))));
        assertAccepted("message", Expression.compile("message").evaluate(new MessageScope(full, 0, ZoneOffset.UTC)));
    }

    private static void assertAccepted(String path, JsonNode value) {
        if (value.isObject()) {
            value.properties().forEach(field -> assertAccepted(path + "." + field.getKey(), field.getValue()));
        } else {
            assertThat(Expression.compile(path).checkVariables()).hasToString(path);
        }
    }
}
