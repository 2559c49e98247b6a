package sluice.queue.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import sluice.setting.Json;
import sluice.simulation.Simulation;

class EnvelopeTest {
    private static ObjectNode envelopeOf(String payload) {
        return Envelope.putContent(Simulation.message("d", "t", payload, null), Json.object());
    }

    private static String encodingOf(String payload) {
        return envelopeOf(payload).path("payload_encoding").asText();
    }

    @Test
    void textStaysTextWhateverItsLineEnds() {
        assertThat(encodingOf("1\t2\r\n".repeat(1 << 20))).isEqualTo("plain");
    }

    @Test
    void everyEscapeIsCounted() {
        String text = "a\"\\\n\r\t\0é";
        assertThat(Envelope.jsonBytes(text.getBytes(UTF_8)))
                .isEqualTo(Json.write(envelopeOf(text).get("payload")).length - 2);
    }

    @Test
    void zerosWithinTheDefaultLimitStayText() {
        assertThat(encodingOf("\0".repeat(1025 << 10))).isEqualTo("plain");
    }

    @Test
    void moreZerosGoAsBase64() {
        String zeros = "\0".repeat(2 << 20);
        ObjectNode envelope = envelopeOf(zeros);
        assertThat(envelope.path("payload_encoding").asText()).isEqualTo("base64");
        assertThat(Base64.getDecoder().decode(envelope.path("payload").asText()))
                .isEqualTo(zeros.getBytes(UTF_8));
        assertThat(Envelope.jsonBytes(zeros.getBytes(UTF_8))).isLessThan(Json.write(envelope).length);
    }
}
