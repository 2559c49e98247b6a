package sluice.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.slf4j.event.Level;
import sluice.setting.Json;

class LogFormatTest {
    private static final Object[] ARGUMENTS = {"pump\n\" level=ERROR", 7, "泵"};

    @Test
    void aJsonEntryIsOneLineAndOnlyThePatternNamesFields() {
        String line = LogFormat.JSON.entry(
                Level.WARN, "sluice.X", "mqtt_refused client={} after {} user={}", ARGUMENTS, new IOException("down"));
        JsonNode entry = Json.read(line.getBytes(StandardCharsets.UTF_8));

        assertThat(line).hasLineCount(1);
        assertThat(entry.path("level").asText()).isEqualTo("WARN");
        assertThat(entry.path("event").asText()).isEqualTo("mqtt_refused");
        assertThat(entry.path("fields"))
                .isEqualTo(Json.object().put("client", "pump\n\" level=ERROR").put("user", "泵"));
        assertThat(entry.path("exception").asText()).contains("IOException: down", "\tat ");
    }

    @Test
    void aTextEntryIsTheTimeTheLevelAndTheMessage() {
        assertThat(LogFormat.TEXT.entry(Level.INFO, "sluice.X", "reloaded changes={}", new Object[] {2}, null))
                .matches("\\d{4}-\\d\\d-\\d\\dT[\\d:.]{12}\\S+ INFO reloaded changes=2");
    }
}
