package sluice.engine.runtime;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.function.LongSupplier;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;

/**
 * Unguessable numbers, drawn in bulk because every delivery takes one. They are the key stream of AES under a random key,
 * which the processor computes far faster than {@link SecureRandom} gives bytes.
 */
final class SecureLongs implements LongSupplier {
    private static final int DRAWN_BYTES = 4096;
    private static final byte[] ZEROS = new byte[DRAWN_BYTES];

    private final ByteBuffer drawn = ByteBuffer.allocate(DRAWN_BYTES).position(DRAWN_BYTES);
    private final Cipher cipher;

    SecureLongs() {
        try {
            cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, KeyGenerator.getInstance("AES").generateKey());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public long getAsLong() {
        if (!drawn.hasRemaining()) {
            drawn.clear().put(cipher.update(ZEROS)).flip();
        }
        return drawn.getLong();
    }
}
