package sluice.auth;

import static java.util.Objects.requireNonNull;

import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.Comparator;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import sluice.setting.Refusal;

/**
 * The files of a listener's {@code ssl_options}, read.
 *
 * @param clientAuthorities null unless it checks the certificates of clients
 */
public record ServerTls(
        TlsOptions options,
        KeyManagerFactory identity,
        @Nullable TrustManagerFactory clientAuthorities,
        Validity validity) {

    /**
     * Of the certificate that expires first in a listener's chain.
     *
     * @param listener its block, such as {@code listeners.ssl.default} or {@code http}
     */
    public record Validity(String listener, String subject, long fromMs, long untilMs) {}

    /**
     * @param owner the block that holds the options, such as {@code http}
     * @throws Refusal if a file cannot be used
     */
    public static ServerTls load(TlsOptions options, String owner) {
        try {
            PemFiles.KeyMaterial identity = PemFiles.identity(options);
            X509Certificate first =
                    Collections.min(identity.chain(), Comparator.comparing(X509Certificate::getNotAfter));
            return new ServerTls(
                    options,
                    identity.keys(),
                    options.verifyPeer() ? PemFiles.authorities(requireNonNull(options.cacertfile())) : null,
                    new Validity(
                            owner,
                            first.getSubjectX500Principal().getName(),
                            first.getNotBefore().toInstant().toEpochMilli(),
                            first.getNotAfter().toInstant().toEpochMilli()));
        } catch (IllegalArgumentException e) {
            throw Refusal.badField(owner + ".ssl_options", String.valueOf(e.getMessage()));
        }
    }
}
