package sluice.expr;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PlainFieldsTest {
    private static final List<String> NAMES = List.of("seq", "id", "a", "", "é");

    private static final List<String> SAMPLES = List.of(
            "{\"seq\":   17,\"id\":\"meter-7\",\"a\":\"\"}",
            "{\"a\":{\"seq\":1,\"b\":[1,-2.50,[],{},true,null]},\"seq\":0,\"\":false}\r\n",
            "{ \"seq\" : 1 ,\t\"id\" : 999999999999999999 , \"seq\" : \"2\" }",
            "{\"id\":-0,\"seq\":1.0,\"a\":\"}\"}",
            "{}");

    @Test
    void takesWhatDevicesUsuallySend() {
        assertThat(SAMPLES).allMatch(sample -> PlainFields.scan(sample.getBytes(UTF_8)) != null);
        PlainFields fields = PlainFields.scan(SAMPLES.get(0).getBytes(UTF_8));

        assertThat(fields.field("seq").longValue()).isEqualTo(17);
        assertThat(fields.field("id").textValue()).isEqualTo("meter-7");
        assertThat(fields.field("se").isMissingNode()).isTrue();
    }

    @Test
    void leavesWhatIsBeyondTheLimitsToTheTree() {
        assertThat(List.of(
                        "{\"a\":" + "[".repeat(10_000) + "]".repeat(10_000) + "}",
                        "{\"a\":" + "1".repeat(1001) + "}",
                        "{\"a\":[" + "1,".repeat(JsonPayload.MAX_TOKENS) + "1]}",
                        ""))
                .allMatch(payload -> PlainFields.scan(payload.getBytes(UTF_8)) == null);
    }

    @Test
    void whateverItTakesTheTreeReadsTheSame() throws EvaluationException {
        SplittableRandom random = new SplittableRandom(1);
        String alphabet = "{}[]\":,-+.019eE\\/' \n\0\177atné";
        int taken = 0;
        for (int round = 0; round < 40_000; round++) {
            StringBuilder text = new StringBuilder(SAMPLES.get(random.nextInt(SAMPLES.size())));
            for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
                int at = random.nextInt(text.length() + 1);
                int pick = random.nextInt(alphabet.length());
                text.replace(at, at + random.nextInt(2), alphabet.substring(pick, pick + random.nextInt(2)));
            }
            byte[] payload = text.toString().getBytes(UTF_8);
            PlainFields plain = PlainFields.scan(payload);
            if (plain != null) {
                taken++;
                JsonPayload tree = JsonPayload.read(payload);
                assertThat(tree.problem()).as("%s", text).isNull();
                for (String name : NAMES) {
                    JsonNode field = plain.field(name);
                    if (field != null) {
                        assertThat((Object) field)
                                .as("%s in %s", name, text)
                                .hasToString(tree.at(List.of(name)).toString());
                    }
                }
            }
        }
        assertThat(taken).isBetween(4000, 36_000);
    }
}
