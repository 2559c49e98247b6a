package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HexFormat;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One entry of {@code authentication}, read and checked.
 *
 * @param key where it is written, such as {@code authentication.1}
 * @param kind such as {@code mysql} or {@code jwt}
 * @param target where it leads, without any secret
 * @param basis what decides whom it admits. A reload that changes this ends the logins that it granted
 * @param bindsName whether a login that it allows has proved its user name
 * @param written to tell whether a reload has changed anything
 */
public record BackendSettings(
        String key,
        String kind,
        String target,
        String basis,
        Predicate<Login> bindsName,
        int threads,
        JsonNode written,
        Supplier<Backend> opener) {
    /** The kind and a short digest, since it is stored with sessions and the basis may be a secret. */
    String source() {
        return kind + ":"
                + HexFormat.of()
                        .formatHex(PasswordHash.digest(HashAlgorithm.Function.SHA256, basis.getBytes(UTF_8)), 0, 4);
    }

    boolean isSameAs(BackendSettings other) {
        return key.equals(other.key) && basis.equals(other.basis) && written.equals(other.written);
    }

    @Override
    public String toString() {
        return key + " (" + target + ")";
    }
}
