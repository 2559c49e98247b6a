package sluice.queue.delivery;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;

/** A message's id: 32 hex digits that name the data directory, the queue and the offset, so it needs no index. */
public record MessageId(int storeId, int queueId, long offset) {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    /** Null if the text is not an id. */
    public static @Nullable MessageId parse(String text) {
        if (text.length() != 32 || !text.chars().allMatch(HexFormat::isHexDigit)) {
            return null;
        }
        ByteReader in = new ByteReader(HEX.parseHex(text));
        return new MessageId(in.getInt(), in.getInt(), in.getLong());
    }

    @Override
    public String toString() {
        byte[] digits = new byte[32];
        long names = (long) storeId << 32 | queueId;
        for (int i = 0; i < 16; i++) {
            digits[i] = (byte) HEX.toLowHexDigit((int) (names >>> (60 - 4 * i)));
            digits[16 + i] = (byte) HEX.toLowHexDigit((int) (offset >>> (60 - 4 * i)));
        }
        return new String(digits, StandardCharsets.ISO_8859_1);
    }
}
