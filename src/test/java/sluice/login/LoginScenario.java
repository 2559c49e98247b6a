package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import sluice.auth.AuthSettings;
import sluice.auth.Authenticator;
import sluice.auth.Authenticator.Admission;
import sluice.auth.Authenticator.Verdict;
import sluice.auth.Backend;
import sluice.auth.Login;
import sluice.auth.LoginStatus;
import sluice.auth.Rights;
import sluice.setting.Fields;
import sluice.setting.Json;

/** An authenticator on a clock that the test moves. */
abstract class LoginScenario {
    static final String HOST = "192.0.2.1";

    final AtomicLong nowMs = new AtomicLong(1_000_000);
    final InstantSource clock = () -> Instant.ofEpochMilli(nowMs.get());

    @TempDir
    Path directory;

    Authenticator authenticator;

    AuthSettings settings(String hocon) {
        Fields root = new Fields(
                Json.read(ConfigFactory.parseString(hocon)
                        .root()
                        .render(ConfigRenderOptions.concise())
                        .getBytes(UTF_8)),
                "");
        return AuthSettings.parse(root.object("auth"), directory).withBackends(Backends.parse(root, directory, clock));
    }

    /** Starts, or reloads. */
    void use(String hocon) {
        if (authenticator == null) {
            authenticator = new Authenticator(settings(hocon), clock);
        } else {
            authenticator.prepare(settings(hocon)).apply();
        }
    }

    @AfterEach
    void closeAuthenticator() {
        if (authenticator != null) {
            authenticator.close();
        }
    }

    CompletableFuture<Admission> begin(String username, String password) {
        return authenticator
                .login(new Login("c", username, password.getBytes(UTF_8), HOST, true, null, false, () -> false))
                .orTimeout(60, TimeUnit.SECONDS);
    }

    Verdict login(String username, String password) {
        return begin(username, password).join().verdict();
    }

    Rights rights(String username, String password) {
        Admission admission = begin(username, password).join();
        assertThat(admission.verdict()).isEqualTo(Verdict.ACCEPTED);
        return authenticator.rights("c", username, HOST, admission.principal());
    }

    LoginStatus.OfBackend status() {
        return authenticator.status().backends().get(0);
    }

    static String check(AuthSettings settings) throws IOException {
        try (Backend backend = settings.backends().get(0).opener().get()) {
            return backend.check();
        }
    }
}
