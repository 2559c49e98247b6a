package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.http.TestApi.json;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.message.MessageLimits;
import sluice.setting.Fields;

class HttpSettingsTest {
    private static HttpSettings parse(String block) {
        return HttpSettings.parse(new Fields(json(block), "http"), Path.of("."), MessageLimits.DEFAULT_MAX_BYTES);
    }

    @Test
    void theDefaultIsPlainHttpOnLoopback() {
        assertThat(parse("{'ssl_options': {}}"))
                .isEqualTo(new HttpSettings("127.0.0.1", 18083, null, 4 << 20, 1025 << 10, 4096, 15_000));
    }

    @ParameterizedTest
    @CsvSource({
        "8080, 127.0.0.1, 8080",
        "0.0.0.0:0, 0.0.0.0, 0",
        "[::1]:80, [::1], 80",
        "' localhost:65535 ', localhost, 65535"
    })
    void anAddressIsAHostAndAPortOrAPortOnLoopback(String bind, String host, int port) {
        assertThat(parse("{'bind': '" + bind + "'}"))
                .extracting(HttpSettings::host, HttpSettings::port)
                .containsExactly(host, port);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "localhost",
                "localhost:65536",
                "localhost:-1",
                "http://localhost:80",
                "a b:80",
                "localhost:80/api"
            })
    void aBadAddressIsRefusedWithAnExample(String bind) {
        assertThatThrownBy(() -> parse("{'bind': '" + bind + "'}"))
                .hasMessageContainingAll("http.bind", "127.0.0.1:18083");
    }

    @Test
    void unknownKeysAndSizesOutOfRangeAreRefused() {
        assertThatThrownBy(() -> parse("{'max_body': '1MB'}")).hasMessageContaining("http.max_body: unknown field");
        assertThatThrownBy(() -> parse("{'max_body_size': '1GB'}")).hasMessageContaining("at most 256MB");
    }
}
