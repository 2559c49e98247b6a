package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.auth.Authenticator;
import sluice.setting.Fields;
import sluice.setting.Refusal;

class MqttSettingsTest {
    private static MqttSettings parse(String hocon) {
        Fields root = new Fields(BrokerScenario.json(hocon), "");
        return MqttSettings.parse(root.object("listeners"), root.object("mqtt"), Path.of(""));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mqtt {}                                                       | mqtt://127.0.0.1:1883",
                "listeners.tcp.default.bind = 1884                             | mqtt://127.0.0.1:1884",
                "listeners.tcp.default.bind = \"[::1]:1\"                      | mqtt://[0:0:0:0:0:0:0:1]:1",
                "listeners { tcp.default.enable = false, ws.web {} }           | ws://127.0.0.1:8083/mqtt"
            })
    void listenersAreOnLoopbackUnlessToldOtherwise(String hocon, String url) {
        assertThat(parse(hocon).listeners())
                .allMatch(ListenerSettings::isLoopback)
                .map(listener -> listener.url(listener.bind().getPort()))
                .containsExactly(url);
    }

    @Test
    void aListenerBehindABalancerFacesTheNetworkThoughItIsOnLoopback() {
        try (Authenticator noUsers = Authenticator.open()) {
            parse("mqtt {}").checkListeners(noUsers);
            assertThatThrownBy(() ->
                            parse("listeners.tcp.default.proxy_protocol = true").checkListeners(noUsers))
                    .hasMessageContaining("can be reached from the network");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "listeners.tcp.default.bind = 70000                    | listeners.tcp.default.bind",
                "listeners.udp.default {}                              | listeners.udp",
                "listeners.ssl.default {}                              | listeners.ssl.default.ssl_options.certfile",
                "listeners.tcp.default.ssl_options {}                  | listeners.tcp.default.ssl_options",
                "mqtt.max_packet_size = 1GB                            | mqtt.max_packet_size",
                "mqtt.max_inflite = 1                                  | mqtt.max_inflite",
                "mqtt.topic_rules = [{topic = \"a#\"}]                 | mqtt.topic_rules.0.topic",
                "mqtt.topic_rules = [{topic = a, message_expiry = 5}]  | mqtt.topic_rules.0.message_expiry"
            })
    void aBadSettingIsRefusedByItsPath(String hocon, String path) {
        assertThatThrownBy(() -> parse(hocon)).isInstanceOf(Refusal.class).hasMessageStartingWith(path + ": ");
    }
}
