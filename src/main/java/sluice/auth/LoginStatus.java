package sluice.auth;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The MQTT logins of this process, and its authenticators. Counts are since it started, or an authenticator's settings changed. */
@JsonIgnoreProperties(ignoreUnknown = true) // it goes to other nodes, which may be of an older release
public record LoginStatus(Map<String, Long> verdicts, List<OfBackend> backends) {

    /**
     * @param key such as {@code authentication.1}
     * @param error why its latest call failed; null if that worked
     * @param unavailable logins that it could not answer
     */
    @JsonIgnoreProperties(ignoreUnknown = true)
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
