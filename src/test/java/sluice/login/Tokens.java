package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs tokens with the JDK alone, so that they do not come from the library that reads them. JSON has single quotes. */
public final class Tokens {
    private Tokens() {}

    static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    static String unsigned(String header, String claims) {
        return encode(header.replace('\'', '"').getBytes(UTF_8)) + "."
                + encode(claims.replace('\'', '"').getBytes(UTF_8));
    }

    public static String hmac(String secret, String claims) {
        return hmac(256, secret.getBytes(UTF_8), claims);
    }

    static String hmac(int bits, byte[] secret, String claims) {
        String text = unsigned("{'alg':'HS" + bits + "'}", claims);
        try {
            Mac mac = Mac.getInstance("HmacSHA" + bits);
            mac.init(new SecretKeySpec(secret, "HMAC"));
            return text + "." + encode(mac.doFinal(text.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static String signed(PrivateKey key, String keyId) throws GeneralSecurityException {
        boolean rsa = key.getAlgorithm().equals("RSA");
        String text = unsigned("{'alg':'" + (rsa ? "RS256" : "ES256") + "','kid':'" + keyId + "'}", "{}");
        Signature signature = Signature.getInstance(rsa ? "SHA256withRSA" : "SHA256withECDSAinP1363Format");
        signature.initSign(key);
        signature.update(text.getBytes(UTF_8));
        return text + "." + encode(signature.sign());
    }
}
