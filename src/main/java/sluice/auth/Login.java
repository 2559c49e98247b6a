package sluice.auth;

import java.security.cert.X509Certificate;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a connecting client presents.
 *
 * @param username empty if it gave none
 * @param host its address, without the port
 * @param certificate one that its listener has verified
 * @param namedByCertificate whether the user name was taken from that certificate
 * @param gone whether the client has left, so that nobody needs the answer
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Login(
        String clientId,
        String username,
        byte @Nullable [] password,
        String host,
        boolean loopbackListener,
        @Nullable X509Certificate certificate,
        boolean namedByCertificate,
        BooleanSupplier gone) {
    /** What its failures are counted under. */
    String name() {
        return username.isEmpty() ? clientId : username;
    }

    byte[] passwordOrEmpty() {
        return password == null ? new byte[0] : password;
    }
}
