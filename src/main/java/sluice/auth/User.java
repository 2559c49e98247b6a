package sluice.auth;

import org.jspecify.annotations.Nullable;

/**
 * What the users file says of one name.
 *
 * @param superuser whether access rules do not apply to it
 */
public record User(PasswordHash hash, boolean superuser) {
    private static final String SUPERUSER = " superuser";

    /** Reads what follows the name and its colon; null if that is malformed. */
    static @Nullable User parse(String text) {
        boolean superuser = text.endsWith(SUPERUSER);
        PasswordHash hash =
                PasswordHash.parse(superuser ? text.substring(0, text.length() - SUPERUSER.length()) : text);
        return hash == null ? null : new User(hash, superuser);
    }

    String stored() {
        return hash.stored() + (superuser ? SUPERUSER : "");
    }
}
