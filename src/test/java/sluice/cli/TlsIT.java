package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.testing.TestServer;

class TlsIT {
    private static final String CERTIFICATE =
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
                    + " -subj /CN=server -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem";
    private static final String CONFIG = AgainstServer.ORDERS + """
            http.ssl_options { certfile = server.pem, keyfile = server.key }
            listeners.ssl.default { bind = "127.0.0.1:0", ssl_options = ${http.ssl_options} }
            """;

    @TempDir
    Path directory;

    @Test
    void commandsTrustAPrivateCaOnlyWhenToldTo() throws Exception {
        Process openssl = new ProcessBuilder(CERTIFICATE.split(" ", -1))
                .directory(directory.toFile())
                .start();
        assertThat(openssl.waitFor()).isZero();
        String cacert = " --cacert " + directory.resolve("server.pem");
        try (TestServer server = TestServer.start(directory, CONFIG)) {
            Shell shell = new Shell(server.dataDir());
            String publish = "pub o/1 x --mqtt mqtts://127.0.0.1:" + server.mqttPort("ssl.default");

            assertThat(shell.fails("lag")).contains("TLS with https://127.0.0.1:", "--cacert");
            assertThat(shell.fails("lag --cacert " + server.configFile())).contains("PEM certificates");
            assertThat(shell.fails(publish)).contains("Cannot connect");

            shell.ok(publish + cacert);
            assertThat(shell.fails("work missing --mqtt mqtts://127.0.0.1:" + server.mqttPort("ssl.default") + cacert
                            + " -- cat"))
                    .contains("no such queue");
            assertThat(shell.json("lag orders default" + cacert).path("lag").asInt())
                    .isEqualTo(1);
        }
    }
}
