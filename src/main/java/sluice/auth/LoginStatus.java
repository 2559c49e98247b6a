package sluice.auth;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The MQTT logins of this process, and its authenticators. Counts are since it started, or an authenticator's settings changed. */
public record LoginStatus(Map<Authenticator.Verdict, Long> verdicts, List<OfBackend> backends) {
    public static final LoginStatus NONE = new LoginStatus(Map.of(), List.of());

    /**
     * @param key such as {@code authentication.1}
     * @param error why its latest call failed; null if that worked
     * @param unavailable logins that it could not answer
     */
    public record OfBackend(
            String key,
            String kind,
            String target,
            @Nullable String error,
            long failingForMs,
            int waiting,
            long answered,
            long unavailable) {}
}
