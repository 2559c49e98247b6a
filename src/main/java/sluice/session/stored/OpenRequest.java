package sluice.session.stored;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Will;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * A connection's claim on the stored session of its client id.
 *
 * @param expiryMs how long the session outlasts the connection; with zero, one is resumed but none is created
 * @param window how many unacknowledged messages the connection takes
 * @param isUser whether a name is in the users file
 */
public record OpenRequest(
        String clientId,
        ConnectionInfo connectionInfo,
        long expiryMs,
        @Nullable Will will,
        int window,
        ClientConnection link,
        Predicate<String> isUser) {

    /**
     * A client id belongs to the user of its connection or session. A name that no password proved owns nothing until
     * there is such a user, since anyone could have given it.
     *
     * @throws Refusal if the earlier visit was another user's
     */
    public void checkMayReplace(ConnectionInfo earlier) {
        boolean owned = earlier.authenticated() || isUser.test(earlier.username());
        boolean provesLess = (earlier.authenticated() && !connectionInfo.authenticated())
                || (earlier.nameProved() && !connectionInfo.nameProved());
        if (provesLess || (owned && !earlier.username().equals(connectionInfo.username()))) {
            throw new Refusal(
                    Refusal.Code.FORBIDDEN,
                    "The client id " + Text.quote(clientId)
                            + " belongs to another user's session. Use another id, or end that session with sluice kick.");
        }
    }
}
