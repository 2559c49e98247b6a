package sluice.session;

import org.jspecify.annotations.Nullable;

/**
 * The facts of a client's latest connection.
 *
 * @param username empty when anonymous
 * @param authenticated whether it logged in
 * @param listener such as {@code tcp:default}
 * @param protocolLevel 3, 4 or 5 for MQTT 3.1, 3.1.1 and 5
 * @param principal null for a user of the users file, and for an anonymous client
 */
public record ConnectionInfo(
        String username,
        boolean authenticated,
        String host,
        int port,
        String listener,
        int protocolLevel,
        int keepAliveSeconds,
        boolean cleanStart,
        long connectedAtMs,
        @Nullable Principal principal) {
    public ConnectionInfo asAuthenticated(@Nullable Principal granted) {
        return new ConnectionInfo(
                username,
                true,
                host,
                port,
                listener,
                protocolLevel,
                keepAliveSeconds,
                cleanStart,
                connectedAtMs,
                granted);
    }

    public boolean nameProved() {
        return authenticated && (principal == null || principal.nameProved());
    }
}
