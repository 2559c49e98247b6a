package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.stream.Stream;

/** Random secrets, and quick digests that stand for secrets in memory. */
final class Digests {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final byte[] PROCESS_KEY = randomBytes(32);

    private Digests() {}

    static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Of fixed length, equal only for equal parts, and meaningless outside this process. */
    static String fingerprint(byte[]... parts) {
        return digest(PROCESS_KEY, parts);
    }

    /** As {@link #fingerprint}, but the same in every process. */
    static String portable(String... parts) {
        return digest(
                new byte[0], Stream.of(parts).map(part -> part.getBytes(UTF_8)).toArray(byte[][]::new));
    }

    private static String digest(byte[] key, byte[]... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(key);
            for (byte[] part : parts) {
                digest.update(
                        ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
                digest.update(part);
            }
            return Base64.getEncoder().encodeToString(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
