package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.json;

import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import sluice.message.MessageLimits;
import sluice.setting.Fields;
import sluice.setting.Refusal;

class ListenerIT extends ApiScenario {
    private static final String CERTIFICATES = """
            for name in server client; do
              openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=$name \
                -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem
            done""";

    private HttpApi start(String block) {
        HttpSettings settings =
                HttpSettings.parse(new Fields(json(block), "http"), dir, MessageLimits.DEFAULT_MAX_BYTES);
        return HttpApi.start(
                settings, api.engine, () -> api.insight, TestApi.KEYS, new NoConnectors(), actor -> api.reload.get());
    }

    private HttpApi startTls(String sslOptions) {
        return start("{'bind': 0, 'ssl_options': {" + sslOptions + "}}");
    }

    /** The status, or 000 if there was no answer. */
    private String curl(String url, String options) throws Exception {
        return shell("curl -s -o body -w '%{http_code}' -u key:secret --cacert server.pem " + options + " " + url
                + "/api/v5/queues || true");
    }

    @Test
    void aPortInUseIsRefusedByName() {
        assertThatThrownBy(() -> start("{'bind': " + api.http.port() + "}"))
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("127.0.0.1:" + api.http.port(), "in use", "--http");
        api.get("/queues").ok();
    }

    @Test
    void tlsServesHttpsAndNothingInTheClear() throws Exception {
        shell(CERTIFICATES);
        try (HttpApi https = startTls("'certfile': 'server.pem', 'keyfile': 'server.key', 'versions': ['tlsv1.3']")) {
            assertThat(https.url()).isEqualTo("https://127.0.0.1:" + https.port());
            assertThat(curl(https.url().replace("https", "http"), "")).isEqualTo("000");
            assertThat(curl(https.url(), "--tls-max 1.2")).isEqualTo("000");
            assertThat(curl(https.url(), "")).isEqualTo("200");
        }
    }

    @Test
    void aKeyMayBeEncrypted() throws Exception {
        shell(CERTIFICATES + "; openssl pkey -aes256 -passout pass:hunter2 -in server.key -out locked.key");
        try (HttpApi https = startTls("'certfile': 'server.pem', 'keyfile': 'locked.key', 'password': 'hunter2'")) {
            assertThat(curl(https.url(), "")).isEqualTo("200");
        }
    }

    @Test
    void mutualTlsAdmitsOnlyClientsThatItsCaSigned() throws Exception {
        shell(CERTIFICATES);
        try (HttpApi https = startTls("""
                'certfile': 'server.pem', 'keyfile': 'server.key', 'cacertfile': 'client.pem',
                'verify': 'verify_peer', 'fail_if_no_peer_cert': true""")) {
            assertThat(curl(https.url(), "")).isEqualTo("000");
            assertThat(curl(https.url(), "--cert server.pem --key server.key")).isEqualTo("000");
            assertThat(curl(https.url(), "--cert client.pem --key client.key")).isEqualTo("200");
        }
    }

    @Test
    void aBadCertificateOrTheWrongKeyStopsTheStart() throws Exception {
        shell(CERTIFICATES + "; echo nonsense > bad.pem");
        assertThatThrownBy(() -> startTls("'certfile': 'bad.pem', 'keyfile': 'server.key'"))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("bad.pem");
        assertThatThrownBy(() -> startTls("'certfile': 'server.pem', 'keyfile': 'client.key'"))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("client.key");
    }

    @Test
    void aConnectionPastTheLimitIsClosedUntilAnotherLeaves() throws Exception {
        try (HttpApi small = start("{'bind': 0, 'max_connections': 1}")) {
            try (Socket first = new Socket(InetAddress.getLoopbackAddress(), small.port())) {
                first.getOutputStream().write("GET /status HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
                assertThat(first.getInputStream().readNBytes(12))
                        .asString(UTF_8)
                        .isEqualTo("HTTP/1.1 200");
                assertThat(curl(small.url(), "")).isEqualTo("000");
            }
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> curl(small.url(), "").equals("200"));
        }
    }

    @Test
    void aConnectionWhoseHeadersNeverEndIsClosed() throws Exception {
        try (HttpApi hasty = start("{'bind': 0, 'header_timeout': '100ms'}");
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), hasty.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write("GET /status HTTP/1.1\r\nHost: loc".getBytes(UTF_8));
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
    }
}
