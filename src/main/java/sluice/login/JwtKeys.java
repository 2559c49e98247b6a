package sluice.login;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.jwk.AsymmetricJWK;
import com.nimbusds.jose.jwk.JWK;
import java.io.IOException;
import java.security.Key;
import java.security.PublicKey;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import javax.crypto.spec.SecretKeySpec;

/** The keys that may have signed a token. They follow from the settings, and a token's header can only choose among them. */
interface JwtKeys extends AutoCloseable {
    /** None if the header names an algorithm that is not for these keys. */
    List<? extends Key> keysFor(JWSHeader header) throws IOException;

    /** Says what there is. */
    String check() throws IOException;

    @Override
    default void close() {}

    record Fixed(Key key, Set<JWSAlgorithm> algorithms) implements JwtKeys {
        /** The library refuses the short secrets that EMQX takes. HMAC pads one with zeros anyway, so doing that here changes no signature. */
        static Fixed ofSecret(byte[] secret) {
            return new Fixed(
                    new SecretKeySpec(Arrays.copyOf(secret, Math.max(64, secret.length)), "HMAC"),
                    JWSAlgorithm.Family.HMAC_SHA);
        }

        static Fixed ofPublicKey(String pem) {
            try {
                PublicKey key = ((AsymmetricJWK) JWK.parseFromPEMEncodedObjects(pem)).toPublicKey();
                return new Fixed(
                        key, key.getAlgorithm().equals("RSA") ? JWSAlgorithm.Family.RSA : JWSAlgorithm.Family.EC);
            } catch (JOSEException | RuntimeException e) {
                throw new IllegalArgumentException("holds no RSA or EC public key or certificate in PEM.", e);
            }
        }

        @Override
        public List<Key> keysFor(JWSHeader header) {
            return algorithms.contains(header.getAlgorithm()) ? List.of(key) : List.of();
        }

        @Override
        public String check() {
            return "the key is usable";
        }

        @Override
        public String toString() {
            return "Fixed[hidden]";
        }
    }
}
