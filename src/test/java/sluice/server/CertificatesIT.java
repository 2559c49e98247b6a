package sluice.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.cli.Shell;
import sluice.http.metrics.Metrics;
import sluice.insight.Diagnosis;
import sluice.servers.Kafka;
import sluice.testing.TestServer;

class CertificatesIT {
    @TempDir
    Path directory;

    private String config(String name) {
        return """
                http.ssl_options { certfile = "%1$s.pem", keyfile = "%1$s.key" }
                listeners.ssl.default { bind = "127.0.0.1:0", ssl_options = ${http.ssl_options} }
                """.formatted(directory.resolve(name));
    }

    /** Writes the files of that name, and gives the option by which a command trusts them. */
    private String issue(String name, String subject) throws Exception {
        String command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN="
                + subject + " -addext subjectAltName=IP:127.0.0.1 -keyout " + name + ".key -out " + name + ".pem";
        assertThat(new ProcessBuilder(command.split(" ", -1))
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .isZero();
        return " --cacert " + Files.copy(directory.resolve(name + ".pem"), directory.resolve(subject + ".trusted"));
    }

    private static X509Certificate served(int port) throws Exception {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, InsecureTrustManagerFactory.INSTANCE.getTrustManagers(), null);
        try (SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket("127.0.0.1", port)) {
            return (X509Certificate) socket.getSession().getPeerCertificates()[0];
        }
    }

    private static void assertServes(TestServer server, String subject) throws Exception {
        for (int port : List.of(URI.create(server.url()).getPort(), server.mqttPort("ssl.default"))) {
            assertThat(served(port).getSubjectX500Principal().getName()).isEqualTo("CN=" + subject);
        }
    }

    @Test
    void aReloadServesReplacedFilesOrKeepsTheOldOnesAndSaysWhy() throws Exception {
        String trustFirst = issue("server", "first");
        try (TestServer server = TestServer.start(directory, config("server"))) {
            Shell shell = new Shell(server.dataDir());
            String trustSecond = issue("server", "second");
            shell.ok("reload" + trustFirst);
            assertServes(server, "second");
            assertThat(shell.ok("audit" + trustSecond)).contains("certificates_changed");

            String trustThird = issue("other", "third");
            Files.copy(
                    directory.resolve("other.pem"),
                    directory.resolve("server.pem"),
                    StandardCopyOption.REPLACE_EXISTING);
            assertThat(shell.fails("reload" + trustSecond)).contains("the key is another certificate's");
            assertServes(server, "second");

            server.editConfig(config("other"));
            assertThat(shell.ok("reload" + trustSecond)).doesNotContain("restart");
            assertServes(server, "third");

            Diagnosis diagnosis = server.insight().diagnose(null).join();
            long expiry = served(server.mqttPort("ssl.default"))
                    .getNotAfter()
                    .toInstant()
                    .getEpochSecond();
            assertThat(diagnosis.findings()).isEmpty();
            ByteArrayOutputStream metrics = new ByteArrayOutputStream();
            Metrics.write(diagnosis, List.of(), List.of(), List.of(), metrics);
            assertThat(metrics.toString(StandardCharsets.UTF_8))
                    .contains(
                            "sluice_certificate_expiry_time_seconds{listener=\"http\"} " + expiry,
                            "sluice_certificate_expiry_time_seconds{listener=\"listeners.ssl.default\"} " + expiry);

            server.editConfig("");
            assertThat(shell.ok("reload" + trustThird)).contains("need a restart: http.ssl_options", "listeners.ssl");
        }
    }

    @Test
    void aReloadReachesEveryNodeOfAClusterAndAFailoverNeedsNoFile() throws Exception {
        String trustFirst = issue("server", "first");
        String prefix = "t" + UUID.randomUUID();
        String shared = config("server") + "storage.shards = 2\n";
        List<Kafka> kafka = List.of(Kafka.shared());
        try (TestServer a = TestServer.start(directory.resolve("a"), shared + Kafka.node(kafka, prefix, "a"));
                TestServer b = TestServer.start(directory.resolve("b"), shared + Kafka.node(kafka, prefix, "b"))) {
            issue("server", "second");

            new Shell(b.dataDir()).ok("reload" + trustFirst);

            assertServes(a, "second");
            assertServes(b, "second");

            Files.writeString(directory.resolve("server.pem"), "-----BEGIN CERTIFICATE-----\nMIIB");
            Files.delete(directory.resolve("server.key"));
            a.close();

            await().atMost(Duration.ofSeconds(60)).ignoreExceptions().untilAsserted(() -> assertServes(b, "second"));
        }
    }
}
