package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Locale;
import org.bouncycastle.crypto.Digest;
import org.bouncycastle.crypto.digests.MD4Digest;
import org.bouncycastle.crypto.digests.MD5Digest;
import org.bouncycastle.crypto.digests.RIPEMD160Digest;
import org.bouncycastle.crypto.digests.SHA1Digest;
import org.bouncycastle.crypto.digests.SHA224Digest;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.digests.SHA384Digest;
import org.bouncycastle.crypto.digests.SHA512Digest;
import sluice.setting.Fields;

/**
 * EMQX's {@code password_hash_algorithm}: how to read the hash and the salt of a table's row or an exported user.
 *
 * @param keyBytes the length of a PBKDF2 key; 0 for that of its function
 */
public record HashAlgorithm(Name name, SaltPosition saltPosition, Function function, int iterations, int keyBytes) {
    public enum Name {
        PLAIN,
        MD5,
        SHA,
        SHA256,
        SHA512,
        BCRYPT,
        PBKDF2
    }

    public enum SaltPosition {
        PREFIX,
        SUFFIX,
        DISABLE
    }

    public enum Function {
        MD4,
        MD5,
        RIPEMD160,
        SHA,
        SHA224,
        SHA256,
        SHA384,
        SHA512;

        Digest newDigest() {
            return switch (this) {
                case MD4 -> new MD4Digest();
                case MD5 -> new MD5Digest();
                case RIPEMD160 -> new RIPEMD160Digest();
                case SHA -> new SHA1Digest();
                case SHA224 -> new SHA224Digest();
                case SHA256 -> new SHA256Digest();
                case SHA384 -> new SHA384Digest();
                case SHA512 -> new SHA512Digest();
            };
        }
    }

    /** The defaults are EMQX's: SHA-256, with the salt in front. */
    public static HashAlgorithm parse(Fields in) {
        Name name = in.choice("name", Name.SHA256);
        HashAlgorithm algorithm = switch (name) {
            case PBKDF2 ->
                new HashAlgorithm(
                        name,
                        SaltPosition.DISABLE,
                        in.parsed("mac_fun", word -> Fields.constant(Function.class, word)),
                        (int) in.integer("iterations", 4096, 1, 9_999_999),
                        (int) in.integer("dk_length", 0, 8, 256));
            case BCRYPT -> {
                in.integer("salt_rounds", 10, 4, 31); // each hash states its own
                yield new HashAlgorithm(name, SaltPosition.DISABLE, Function.SHA256, 0, 0);
            }
            default ->
                new HashAlgorithm(
                        name,
                        in.choice("salt_position", SaltPosition.PREFIX),
                        name == Name.PLAIN ? Function.SHA256 : Function.valueOf(name.name()),
                        0,
                        0);
        };
        in.finish();
        return algorithm;
    }

    /**
     * @param salt used as it stands, even if it looks like hex
     * @throws IllegalArgumentException if the hash is not of this algorithm; the message does not show it
     */
    public PasswordHash read(String hash, byte[] salt) {
        String saltHex = HexFormat.of().formatHex(salt);
        String key = hash.strip().toLowerCase(Locale.ROOT);
        int bytes = keyBytes > 0 ? keyBytes : function.newDigest().getDigestSize();
        String salted = saltPosition == SaltPosition.DISABLE ? "suffix$" : Fields.word(saltPosition) + "$" + saltHex;
        PasswordHash read = switch (name) {
            // The stored text is the salted password itself, so its digest serves as well.
            case PLAIN ->
                PasswordHash.parse("sha256-" + salted + "$"
                        + HexFormat.of().formatHex(PasswordHash.digest(Function.SHA256, hash.getBytes(UTF_8))));
            case BCRYPT -> hash.startsWith("$2") ? PasswordHash.parse(hash.strip()) : null;
            case PBKDF2 ->
                PasswordHash.parse("pbkdf2-" + Fields.word(function) + "$" + iterations + "$" + saltHex + "$" + key);
            default -> PasswordHash.parse(Fields.word(function) + "-" + salted + "$" + key);
        };
        boolean isHex = name != Name.PLAIN && name != Name.BCRYPT;
        if (read == null || (isHex && key.length() != 2 * bytes)) {
            throw new IllegalArgumentException("the password_hash is not of the algorithm " + Fields.word(name)
                    + (isHex ? ", which gives " + 2 * bytes + " hex digits." : "."));
        }
        return read;
    }
}
