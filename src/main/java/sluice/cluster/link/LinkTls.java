package sluice.cluster.link;

import io.netty.channel.Channel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.security.spec.EdECPrivateKeySpec;
import java.security.spec.NamedParameterSpec;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.util.SubjectPublicKeyInfoFactory;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * Mutual TLS 1.3 from the shared secret. Every node derives the same Ed25519 key and self-signed certificate, presents
 * that certificate, and trusts no other. So only a holder of the secret can finish a handshake, at either end.
 */
final class LinkTls {

    /** A frozen peer must not delay the close of its link. */
    private static final long CLOSE_WITHIN_MS = 100;

    final X509Certificate certificate;

    private final SslContext client;
    private final SslContext server;

    LinkTls(Secret secret) {
        try {
            byte[] seed = secret.linkKey();
            PrivateKey key = KeyFactory.getInstance("Ed25519")
                    .generatePrivate(new EdECPrivateKeySpec(NamedParameterSpec.ED25519, seed));
            X500Name name = new X500Name("CN=Sluice node");
            certificate = new JcaX509CertificateConverter()
                    .getCertificate(new X509v3CertificateBuilder(
                                    name,
                                    BigInteger.ONE,
                                    Date.from(Instant.EPOCH),
                                    Date.from(Instant.parse("9999-12-31T23:59:59Z")),
                                    name,
                                    SubjectPublicKeyInfoFactory.createSubjectPublicKeyInfo(
                                            new Ed25519PrivateKeyParameters(seed).generatePublicKey()))
                            .build(new JcaContentSignerBuilder("Ed25519").build(key)));
            // The certificate stands for the cluster, so there is no host name to check.
            client = pinned(
                    SslContextBuilder.forClient().keyManager(key, certificate).endpointIdentificationAlgorithm(null));
            server = pinned(SslContextBuilder.forServer(key, certificate).clientAuth(ClientAuth.REQUIRE));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException("Cannot set up TLS for the links between nodes.", e);
        }
    }

    /** Sessions are never resumed, so caching them would only hold memory. */
    private SslContext pinned(SslContextBuilder builder) throws IOException {
        return builder.protocols("TLSv1.3")
                .trustManager(certificate)
                .sessionCacheSize(1)
                .build();
    }

    void addTo(Channel link, boolean asClient) {
        SslHandler handler = (asClient ? client : server).newHandler(link.alloc());
        handler.setCloseNotifyFlushTimeoutMillis(CLOSE_WITHIN_MS);
        link.pipeline().addLast(handler);
    }
}
