package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.bouncycastle.crypto.Digest;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.bouncycastle.crypto.generators.PKCS5S2ParametersGenerator;
import org.bouncycastle.crypto.params.KeyParameter;
import org.jspecify.annotations.Nullable;
import sluice.auth.HashAlgorithm.Function;
import sluice.setting.Fields;

/** A stored password, in one of the forms of the users file. Two are equal if their text is. */
public final class PasswordHash {
    /** After a restart every user of a fleet pays this once, which rules out the counts used for people's logins. */
    private static final int ITERATIONS = 50_000;

    private static final int SALT_BYTES = 16;
    private static final int KEY_BYTES = 32;
    private static final HexFormat HEX = HexFormat.of();
    private static final String SALT_AND_KEY = "\\$([0-9a-f]{0,2048})\\$([0-9a-f]{16,512})";
    private static final Pattern PBKDF2 = Pattern.compile("pbkdf2-(\\w+)\\$([1-9]\\d{0,6})" + SALT_AND_KEY);
    private static final Pattern SALTED = Pattern.compile("(md5|sha|sha256|sha512)-(prefix|suffix)" + SALT_AND_KEY);
    private static final Pattern MOSQUITTO =
            Pattern.compile("\\$(?:6|7\\$([1-9]\\d{0,6}))\\$([\\w+/=]{4,128})\\$([\\w+/]{86}==)");
    private static final Pattern BCRYPT = Pattern.compile("\\$2[aby]\\$(?:0[4-9]|1[0-6])\\$[./A-Za-z0-9]{53}");

    private final String stored;
    private final boolean slow;
    private final Predicate<byte[]> test;

    private PasswordHash(String stored, boolean slow, Predicate<byte[]> test) {
        this.stored = stored;
        this.slow = slow;
        this.test = test;
    }

    /** A slow hash, for a password that a person may have chosen. */
    static PasswordHash of(char[] password) {
        byte[] salt = Digests.randomBytes(SALT_BYTES);
        byte[] key = derive(Function.SHA256, new String(password).getBytes(UTF_8), salt, ITERATIONS, KEY_BYTES);
        return requireNonNull(
                parse("pbkdf2-sha256$" + ITERATIONS + "$" + HEX.formatHex(salt) + "$" + HEX.formatHex(key)));
    }

    /** A fast hash, which is safe only for a password too long and random to be guessed. */
    static PasswordHash ofRandom(String password) {
        byte[] salt = Digests.randomBytes(SALT_BYTES);
        byte[] key = digest(Function.SHA256, salt, password.getBytes(UTF_8));
        return requireNonNull(parse("sha256-prefix$" + HEX.formatHex(salt) + "$" + HEX.formatHex(key)));
    }

    /** As slow to check as a chosen password's, and matched by no password. */
    static PasswordHash ofNobody() {
        return pbkdf2("", Function.SHA256, ITERATIONS, Digests.randomBytes(SALT_BYTES), Digests.randomBytes(KEY_BYTES));
    }

    /** Null if the text has none of the forms. */
    static @Nullable PasswordHash parse(String stored) {
        try {
            Matcher parts = PBKDF2.matcher(stored);
            if (parts.matches()) {
                return pbkdf2(
                        stored,
                        Fields.constant(Function.class, parts.group(1)),
                        Integer.parseInt(parts.group(2)),
                        HEX.parseHex(parts.group(3)),
                        HEX.parseHex(parts.group(4)));
            }
            if (parts.usePattern(SALTED).matches()) {
                return salted(
                        stored,
                        Fields.constant(Function.class, parts.group(1)),
                        parts.group(2).equals("prefix"),
                        HEX.parseHex(parts.group(3)),
                        HEX.parseHex(parts.group(4)));
            }
            if (parts.usePattern(MOSQUITTO).matches()) {
                byte[] salt = Base64.getDecoder().decode(parts.group(2));
                byte[] key = Base64.getDecoder().decode(parts.group(3));
                return parts.group(1) == null
                        ? salted(stored, Function.SHA512, false, salt, key)
                        : pbkdf2(stored, Function.SHA512, Integer.parseInt(parts.group(1)), salt, key);
            }
        } catch (IllegalArgumentException malformed) {
            return null;
        }
        return BCRYPT.matcher(stored).matches()
                ? new PasswordHash(
                        stored, true, password -> OpenBSDBCrypt.checkPassword(stored, password) && hasNoNul(password))
                : null;
    }

    private static @Nullable PasswordHash salted(
            String stored, Function function, boolean saltFirst, byte[] salt, byte[] key) {
        return key.length != function.newDigest().getDigestSize()
                ? null
                : new PasswordHash(
                        stored,
                        false,
                        password -> MessageDigest.isEqual(
                                key, saltFirst ? digest(function, salt, password) : digest(function, password, salt)));
    }

    private static PasswordHash pbkdf2(String stored, Function function, int iterations, byte[] salt, byte[] key) {
        // Mosquitto's 101 iterations cost less than handing them to another thread.
        return new PasswordHash(
                stored,
                iterations > 128,
                password -> MessageDigest.isEqual(key, derive(function, password, salt, iterations, key.length))
                        && hasNoNul(password));
    }

    /** HMAC pads a password with NULs and bcrypt ends it with one, so a NUL could let a second password match. */
    private static boolean hasNoNul(byte[] password) {
        return IntStream.range(0, password.length).noneMatch(i -> password[i] == 0);
    }

    String stored() {
        return stored;
    }

    /** Whether checking it takes too long for an event loop. */
    boolean isSlow() {
        return slow;
    }

    boolean matches(byte[] password) {
        return test.test(password);
    }

    static byte[] digest(Function function, byte[]... parts) {
        Digest digest = function.newDigest();
        for (byte[] part : parts) {
            digest.update(part, 0, part.length);
        }
        byte[] out = new byte[digest.getDigestSize()];
        digest.doFinal(out, 0);
        return out;
    }

    private static byte[] derive(Function function, byte[] password, byte[] salt, int iterations, int keyBytes) {
        String text = new String(password, UTF_8);
        if (function == Function.SHA256 && salt.length > 0 && Arrays.equals(text.getBytes(UTF_8), password)) {
            // The JDK uses the processor's SHA instructions, but takes only text and insists on a salt.
            try {
                return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                        .generateSecret(new PBEKeySpec(text.toCharArray(), salt, iterations, keyBytes * Byte.SIZE))
                        .getEncoded();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
        PKCS5S2ParametersGenerator generator = new PKCS5S2ParametersGenerator(function.newDigest());
        generator.init(password, salt, iterations);
        return ((KeyParameter) generator.generateDerivedParameters(keyBytes * Byte.SIZE)).getKey();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PasswordHash hash && stored.equals(hash.stored);
    }

    @Override
    public int hashCode() {
        return stored.hashCode();
    }

    @Override
    public String toString() {
        return "PasswordHash[hidden]";
    }
}
