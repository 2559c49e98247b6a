package sluice.auth;

import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.message.Scheduling;
import sluice.session.ConnectionInfo;
import sluice.session.DueWill;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Admits MQTT clients and tells what each may do. */
public final class Authenticator implements AutoCloseable {
    /**
     * @param host the client's address, without its port
     * @param gone whether the client has left, so that nobody needs the answer
     */
    public record Login(
            String clientId,
            @Nullable String username,
            byte @Nullable [] password,
            String host,
            boolean loopbackListener,
            BooleanSupplier gone) {}

    public enum Verdict {
        ACCEPTED,
        /** An unknown user or a wrong password; the client is not told which. */
        BAD_CREDENTIALS,
        /** Anonymous, where that is not allowed. */
        NOT_AUTHORIZED,
        TOO_MANY_FAILURES,
        /** Too many passwords wait to be checked. */
        BUSY
    }

    private final FailedLogins failures;
    private final PasswordChecker passwords;
    private final List<Runnable> reloadListeners = new CopyOnWriteArrayList<>();
    private volatile Policy policy;

    /** @throws Refusal if the users file cannot be read */
    public Authenticator(AuthSettings settings, InstantSource clock) {
        this(Policy.read(settings), clock);
    }

    private Authenticator(Policy policy, InstantSource clock) {
        this.policy = policy;
        this.failures = new FailedLogins(policy.settings().failedLogins(), clock);
        this.passwords = new PasswordChecker(failures);
    }

    /** The default settings, with no users. */
    public static Authenticator open() {
        AuthSettings defaults = AuthSettings.parse(new Fields(Json.object(), "auth"), Path.of(""));
        return new Authenticator(new Policy(defaults, Map.of(), false), InstantSource.system());
    }

    /**
     * Never blocks. While there are no users, a client that sends a name is anonymous all the same; once there are,
     * a name must come with its password.
     */
    public CompletableFuture<Verdict> login(Login login) {
        Policy now = policy;
        String username = Objects.requireNonNullElse(login.username(), "");
        if (username.isEmpty() || now.users().isEmpty()) {
            return CompletableFuture.completedFuture(
                    now.admitsAnonymous(login.loopbackListener()) ? Verdict.ACCEPTED : Verdict.NOT_AUTHORIZED);
        }
        PasswordHash hash = now.hashOf(username);
        return passwords
                .check(
                        login.host(),
                        username,
                        Objects.requireNonNullElse(login.password(), new byte[0]),
                        hash,
                        login.gone())
                .thenApply(verdict -> verdict == Verdict.ACCEPTED && !Objects.equals(hash, policy.hashOf(username))
                        ? Verdict.BAD_CREDENTIALS // a reload overtook the check
                        : verdict);
    }

    /** For a client whose login was accepted, or for a stored session. */
    public Rights rights(String clientId, @Nullable String username, String host) {
        return new ClientRights(() -> policy, clientId, Objects.requireNonNullElse(username, ""), host);
    }

    public boolean isUser(String name) {
        return policy.users().containsKey(name);
    }

    public boolean admitsAnonymous(boolean loopbackListener) {
        return policy.admitsAnonymous(loopbackListener);
    }

    /** For a stored will that has come due, whose client may have lost its user or its rights since it left. */
    public boolean mayPublishWill(DueWill will) {
        ConnectionInfo left = will.connectionInfo();
        Rights rights = rights(will.message().sender().clientId(), left.username(), left.host());
        return rights.stillAdmitted(true)
                && rights.mayPublish(Scheduling.realTopic(will.message().topic()));
    }

    /** @throws Refusal if the listener faces the network and nobody has said who may use it */
    public void checkListener(String name, boolean loopback) {
        Policy now = policy;
        if (!loopback && now.users().isEmpty() && now.settings().allowAnonymous() != AuthSettings.Anonymous.TRUE) {
            throw Refusal.badRequest(
                    "The listener " + name + " can be reached from the network, but there are no users in "
                            + Text.quote(now.settings().usersFile().toString())
                            + ". Add one with: sluice user add NAME. Or let anyone in with auth.allow_anonymous = true, or bind it to 127.0.0.1.");
        }
    }

    /** @throws Refusal if the users file cannot be read; nothing has changed then */
    public Update prepare(AuthSettings settings) {
        Policy next = Policy.read(settings);
        if (policy.hasUsersFile() && !next.hasUsersFile() && settings.allowAnonymous() == AuthSettings.Anonymous.AUTO) {
            throw Refusal.badRequest(
                    "The users file " + Text.quote(settings.usersFile().toString())
                            + " is gone, which would let anonymous clients in. Put it back, or set auth.allow_anonymous to true or false.");
        }
        return new Update(Changes.between("users", policy.users(), next.users(), Map.Entry::getKey), () -> {
            policy = next;
            failures.limitTo(settings.failedLogins());

            reloadListeners.forEach(Runnable::run);
        });
    }

    /** The listener runs after each reload, on the thread that applied it. */
    public void onReload(Runnable listener) {
        reloadListeners.add(listener);
    }

    @Override
    public void close() {
        passwords.close();
    }
}
