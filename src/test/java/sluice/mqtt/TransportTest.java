package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.mqtt.connection.Rate;
import sluice.setting.Fields;
import sluice.setting.ThrottledLog;

class TransportTest {
    static final String UPGRADE = """
            GET /mqtt HTTP/1.1\r
            Host: localhost\r
            Connection: Upgrade\r
            Upgrade: websocket\r
            Sec-WebSocket-Version: 13\r
            Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r
            \r
            """;

    private final EmbeddedChannel channel = new EmbeddedChannel();

    private boolean answers(byte[] bytes) {
        channel.writeInbound(Unpooled.wrappedBuffer(bytes));
        return channel.releaseOutbound();
    }

    @Test
    void aWebSocketPingIsAnsweredOnlyWhileTheSocketHasRoom() {
        ListenerSettings listener = new ListenerSettings(
                ListenerSettings.Type.WS,
                "default",
                new InetSocketAddress(0),
                null,
                "/mqtt",
                List.of(),
                false,
                Rate.UNLIMITED,
                Rate.UNLIMITED,
                Rate.UNLIMITED);
        new Transport(listener, 1024, () -> true, new ThrottledLog(InstantSource.system())).addTo(channel);
        byte[] ping = Bytes.of(0x89, 0x80).u32(0).toArray();
        assertThat(answers(UPGRADE.getBytes(UTF_8))).isTrue();
        assertThat(answers(ping)).isTrue();
        channel.unsafe().outboundBuffer().setUserDefinedWritability(1, false);
        assertThat(answers(ping)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            127.0.0.1 | true  |                                      | https://other.example          | 403
            127.0.0.1 | true  |                                      | null                           | 403
            127.0.0.1 | true  |                                      | http://localhost.other.example | 403
            127.0.0.1 | true  |                                      | http://127.0.0.1.other.example | 403
            127.0.0.1 | true  |                                      | http://broker.example:8083     | 403
            127.0.0.1 | true  |                                      | http://localhost:5173          | 101
            127.0.0.1 | true  |                                      | https://[::1]                  | 101
            0.0.0.0   | true  |                                      | https://broker.example:8083    | 101
            0.0.0.0   | true  |                                      | https://other.example          | 403
            127.0.0.1 | false |                                      | https://other.example          | 101
            127.0.0.1 | true  | check_origins="HTTPS://App.example:443/" | https://app.example        | 101
            127.0.0.1 | false | check_origins="https://app.example"  | http://app.example             | 403
            127.0.0.1 | true  | check_origins="*"                    | https://other.example          | 101
            """)
    void aPageFromAnotherSiteNeedsAPasswordOrToBeListed(
            String bind, boolean anonymous, String websocket, String origin, int status) {
        String block = "bind = \"" + bind + ":0\", websocket {" + Objects.toString(websocket, "") + "}";
        ListenerSettings listener = ListenerSettings.parse(
                ListenerSettings.Type.WS, "default", new Fields(BrokerScenario.json(block), ""), Path.of(""));
        new Transport(listener, 1024, () -> anonymous, new ThrottledLog(InstantSource.system())).addTo(channel);

        String request = UPGRADE.replace("localhost", "broker.example:8083\r\nOrigin: " + origin);
        channel.writeInbound(Unpooled.wrappedBuffer(request.getBytes(UTF_8)));

        assertThat(channel.<ByteBuf>readOutbound().toString(UTF_8)).startsWith("HTTP/1.1 " + status);
        assertThat(channel.isOpen()).isEqualTo(status == 101);
    }
}
