package sluice.auth;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.setting.Fields;
import sluice.simulation.Simulation;

class PemFilesTest {
    private static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

    @TempDir
    Path directory;

    private void openssl(String arguments) throws Exception {
        Process process = new ProcessBuilder(("openssl " + arguments).split(" ", -1))
                .directory(directory.toFile())
                .start();
        assertThat(process.waitFor()).isZero();
    }

    private void issue(String key, String subject) throws Exception {
        openssl("req -x509 -newkey " + key + " -nodes -subj /CN=" + subject + " -keyout a.key -out a.pem");
    }

    private String read(String file) throws IOException {
        return Files.readString(directory.resolve(file));
    }

    @ParameterizedTest
    @ValueSource(strings = {EC, "rsa:2048", "ed25519"})
    void oneFileMayHoldTheKeyTheCertificateAndOtherBlocks(String key) throws Exception {
        issue(key, "first");
        openssl("genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 -out dh.pem");
        Files.writeString(directory.resolve("all.pem"), "A comment\n" + read("dh.pem") + read("a.key") + read("a.pem"));

        TlsOptions options =
                TlsOptions.parse(new Fields(Simulation.json("certfile = all.pem, keyfile = all.pem"), ""), directory);

        assertThat(ServerTls.load(options, "http").validity().subject()).isEqualTo("CN=first");
    }

    private static String trusted(ClientTls tls) {
        return ((X509TrustManager) tls.trustManagers().getTrustManagers()[0])
                .getAcceptedIssuers()[0]
                .getSubjectX500Principal()
                .getName();
    }

    @Test
    void anOutgoingConnectionUsesRenewedFilesAndOutlastsBrokenOnes() throws Exception {
        issue(EC, "first");
        ClientTls tls = ClientTls.parse(
                new Fields(Simulation.json("tls { certfile = a.pem, keyfile = a.key, cacertfile = a.pem }"), ""),
                "tls",
                directory);
        issue(EC, "second");
        assertThat(trusted(tls)).isEqualTo("CN=second");

        Files.writeString(directory.resolve("a.pem"), read("a.pem").substring(0, 200));
        Files.delete(directory.resolve("a.key"));

        assertThat(trusted(tls)).isEqualTo("CN=second");
        assertThat(tls.keyManagers()).isNotNull();
    }
}
