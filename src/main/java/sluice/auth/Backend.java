package sluice.auth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An authenticator of the {@code authentication} list. Its methods are called on threads of its own, and may block up to its timeout. */
public interface Backend extends AutoCloseable {
    enum Result {
        ALLOW,
        DENY,
        IGNORE
    }

    /**
     * @param hash if not null, the client is allowed only if its password matches
     * @param acl rules in EMQX's JSON; a missing node for none
     */
    record Answer(Result result, @Nullable PasswordHash hash, boolean superuser, JsonNode acl, long expiresAtMs) {
        public static final Answer DENY = new Answer(Result.DENY, null, false, MissingNode.getInstance(), 0);
        public static final Answer IGNORE = new Answer(Result.IGNORE, null, false, MissingNode.getInstance(), 0);
    }

    /**
     * @throws IOException if it cannot say. The message is shown to operators, so it holds no secret
     * @throws IllegalArgumentException if what it has for this one client is unusable, so that the client is refused
     */
    Answer ask(Login login) throws IOException;

    /** Tries it without a client, and says what was found. */
    String check() throws IOException;

    @Override
    void close();
}
