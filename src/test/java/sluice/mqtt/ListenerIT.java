package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.setting.Fields;
import sluice.setting.Refusal;

class ListenerIT extends BrokerScenario {
    private static final String SERVER_FILES = "certfile = server.pem, keyfile = server.key";

    /** Gathers what a WebSocket receives, as hex. */
    private static final class Frames implements WebSocket.Listener {
        final AtomicReference<String> hex = new AtomicReference<>("");
        final CompletableFuture<Void> closed = new CompletableFuture<>();

        @Override
        public CompletionStage<?> onBinary(WebSocket socket, ByteBuffer data, boolean last) {
            while (data.hasRemaining()) {
                hex.accumulateAndGet(HexFormat.of().toHexDigits(data.get()), String::concat);
            }
            socket.request(1);
            return null;
        }

        @Override
        public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
            closed.complete(null);
            return null;
        }
    }

    private void certificate(String name) throws Exception {
        Programs.output(
                directory,
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=" + name
                        + " -addext subjectAltName=IP:127.0.0.1 -keyout " + name + ".key -out " + name + ".pem");
    }

    private int publishOverTls(String options) throws Exception {
        return Programs.run(
                        directory,
                        "mosquitto_pub -h 127.0.0.1 -p " + port("ssl.default") + " -q 1 -t t/a -m x" + options)
                .status();
    }

    @Test
    void aProxyHeaderComesAheadOfTls() throws Exception {
        certificate("server");
        start("auth.allow_anonymous = true, listeners.ssl.default { bind = 0, proxy_protocol = true, ssl_options { "
                + SERVER_FILES + " } }");
        try (Socket plain = new Socket(InetAddress.getLoopbackAddress(), port("ssl.default"))) {
            plain.setSoTimeout(30_000);
            plain.getOutputStream()
                    .write(Bytes.of()
                            .raw("PROXY TCP4 192.0.2.7 127.0.0.1 4711 8883\r\n")
                            .toArray());
            Socket secure = trustingServer().getSocketFactory().createSocket(plain, "127.0.0.1", plain.getPort(), true);
            secure.getOutputStream().write(Hello.v5("d").packet().toArray());
            assertThat(Received.read(secure.getInputStream(), true).code()).isZero();
            assertThat(engine.clients().get("d").join().connectionInfo().host()).isEqualTo("192.0.2.7");
        }
    }

    private SSLContext trustingServer() throws Exception {
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        try (InputStream pem = Files.newInputStream(directory.resolve("server.pem"))) {
            trusted.setCertificateEntry(
                    "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    @Test
    void aTlsListenerServesTlsAndNothingElse() throws Exception {
        certificate("server");
        start("listeners.ssl.default { bind = 0, ssl_options { " + SERVER_FILES + " } }");
        createQueue("");
        assertThat(publishOverTls("")).isNotZero();
        assertThat(publishOverTls(" --cafile server.pem")).isZero();
        assertThat(group().ready()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ec",
                "pkcs8 -topk8 -v2 aes-256-cbc -passout pass:hunter2",
                "pkcs8 -topk8 -v2 des3 -passout pass:hunter2",
                "ec -aes256 -passout pass:hunter2"
            })
    void aKeyMayBeInOpenSslsTraditionalFormatOrEncrypted(String conversion) throws Exception {
        certificate("server");
        Programs.output(directory, "openssl " + conversion + " -in server.key -out other.key");
        start(
                "listeners.ssl.default { bind = 0, ssl_options { certfile = server.pem, keyfile = other.key, password = hunter2 } }");
        assertThat(publishOverTls(" --cafile server.pem")).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256, x, another certificate's",
        "pkcs8 -topk8 -v2 aes-256-cbc -passout pass:hunter2 -in server.key, null, Set its password",
        "pkcs8 -topk8 -v2 aes-256-cbc -passout pass:hunter2 -in server.key, hunter3, password does not open",
        "ec -aes256 -passout pass:hunter2 -in server.key, hunter3, password does not open"
    })
    void aKeyThatWouldFailEveryHandshakeStopsTheStart(String making, String password, String cause) throws Exception {
        certificate("server");
        Programs.output(directory, "openssl " + making + " -out other.key");
        assertThatThrownBy(() -> start(
                        "listeners.ssl.default { bind = 0, ssl_options { certfile = server.pem, keyfile = other.key, password = "
                                + password + " } }"))
                .hasMessageContainingAll("other.key", cause)
                .hasMessageNotContaining("hunter");
    }

    @Test
    void mutualTlsAdmitsOnlyClientsWithATrustedCertificate() throws Exception {
        certificate("server");
        certificate("client");
        start("listeners.ssl.default { bind = 0, ssl_options { " + SERVER_FILES
                + ", cacertfile = client.pem, verify = verify_peer } }");
        createQueue("");
        publishOverTls(" --cafile server.pem");
        publishOverTls(" --cafile server.pem --cert server.pem --key server.key");
        assertThat(group().ready()).isZero();
        assertThat(publishOverTls(" --cafile server.pem --cert client.pem --key client.key"))
                .isZero();
        assertThat(group().ready()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ws.default { bind = 0 }", "wss.default { bind = 0, ssl_options { " + SERVER_FILES + " } }"})
    @Tag("MQTT-6.0.0-1")
    @Tag("MQTT-6.0.0-2")
    @Tag("MQTT-6.0.0-4")
    void webSocketFramesNeedNotLineUpWithPacketsAndMustBeBinary(String listener) throws Exception {
        certificate("server");
        start("listeners." + listener);
        Frames frames = new Frames();
        WebSocket.Builder builder = HttpClient.newBuilder()
                .sslContext(trustingServer())
                .build()
                .newWebSocketBuilder()
                .subprotocols("mqtt");
        String type = listener.substring(0, listener.indexOf('.'));
        String url = type + "://127.0.0.1:" + port(type + ".default") + "/mqtt";
        assertThatThrownBy(() -> builder.buildAsync(URI.create(url.replace("/mqtt", "/other")), frames)
                        .join())
                .hasMessageContaining("Handshake");
        WebSocket socket = builder.buildAsync(URI.create(url), frames).join();
        byte[] bytes = Hello.level(4, "c").packet().u8(0xC0, 0, 0xC0, 0).toArray();
        socket.sendBinary(ByteBuffer.wrap(bytes, 0, 3), true).join();
        socket.sendBinary(ByteBuffer.wrap(bytes, 3, 2), false).join();
        socket.sendBinary(ByteBuffer.wrap(bytes, 5, bytes.length - 5), true).join();

        assertThat(socket.getSubprotocol()).isEqualTo("mqtt");
        eventually(() -> assertThat(frames.hex).hasValue("20020000d000d000"));
        socket.sendText("text", true).join();
        assertThat(frames.closed).succeedsWithin(Duration.ofSeconds(30));
    }

    @Test
    void aPortInUseStopsTheStartAndIsNamed() {
        int taken = port();
        Fields root = new Fields(json("listeners.tcp.default.bind = " + taken), "");
        MqttSettings settings = MqttSettings.parse(root.object("listeners"), root.object("mqtt"), directory);
        assertThatThrownBy(() -> MqttServer.start(settings, engine, authenticator))
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("listeners.tcp.default.bind", ":" + taken, "in use");
    }

    @Test
    void aBadCertificateStopsTheStartAndIsNamed() throws Exception {
        certificate("server");
        Files.writeString(directory.resolve("server.key"), "not a key");
        assertThatThrownBy(() -> start("listeners.ssl.default { bind = 0, ssl_options { " + SERVER_FILES + " } }"))
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("listeners.ssl.default.ssl_options", "server.key");
    }

    @Test
    void anAnonymousWebSocketListenerRefusesAPageFromAnotherSite() {
        start("listeners.ws.default.bind = 0");
        WebSocket.Builder page =
                HttpClient.newHttpClient().newWebSocketBuilder().header("Origin", "https://other.example");
        URI url = URI.create("ws://127.0.0.1:" + port("ws.default") + "/mqtt");

        assertThatThrownBy(() -> page.buildAsync(url, new Frames()).join())
                .cause()
                .isInstanceOfSatisfying(
                        WebSocketHandshakeException.class,
                        refusal ->
                                assertThat(refusal.getResponse().statusCode()).isEqualTo(403));
    }
}
