package sluice.queue.delivery;

import java.util.Base64;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** Names one delivery. The secret is random and lives only in the lease, so a receipt cannot be forged or outlive it. */
public record Receipt(int queueId, int groupId, long secret) {
    private static final int BYTES = 16;
    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

    /** Null if the text is not a receipt. */
    public static @Nullable Receipt parse(String text) {
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(text);
            ByteReader in = new ByteReader(bytes);
            return bytes.length == BYTES ? new Receipt(in.getInt(), in.getInt(), in.getLong()) : null;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** One topic level. */
    @Override
    public String toString() {
        return BASE64.encodeToString(new ByteWriter(BYTES)
                .putInt(queueId)
                .putInt(groupId)
                .putLong(secret)
                .toBytes());
    }
}
