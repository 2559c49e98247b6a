package sluice.auth;

import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import sluice.message.Scheduling;
import sluice.session.ConnectionInfo;
import sluice.session.DueWill;
import sluice.session.Principal;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Units;

/** Admits MQTT clients and tells what each may do. */
public final class Authenticator implements AutoCloseable {
    /** @param principal null unless an authenticator or a certificate has admitted the client */
    public record Admission(Verdict verdict, @Nullable Principal principal) {}

    public enum Verdict {
        ACCEPTED,
        /** An unknown user or a wrong password; the client is not told which. */
        BAD_CREDENTIALS,
        /** Anonymous, where that is not allowed. */
        NOT_AUTHORIZED,
        TOO_MANY_FAILURES,
        /** Too many passwords wait to be checked. */
        BUSY,
        /** An authenticator that had to be asked gave no answer. */
        UNAVAILABLE
    }

    private final InstantSource clock;
    private final Map<String, Long> verdicts = new ConcurrentHashMap<>();
    private final FailedLogins failures;
    private final PasswordChecker passwords;
    private final List<Runnable> reloadListeners = new CopyOnWriteArrayList<>();
    private volatile Policy policy;

    /** @throws Refusal if the users file cannot be read */
    public Authenticator(AuthSettings settings, InstantSource clock) {
        this(Policy.read(settings, backend -> new BackendCaller(backend, clock)), clock);
    }

    private Authenticator(Policy policy, InstantSource clock) {
        this.policy = policy;
        this.clock = clock;
        this.failures = new FailedLogins(policy.settings().failedLogins(), clock);
        this.passwords = new PasswordChecker(failures);
    }

    /** The default settings, with no users. */
    public static Authenticator open() {
        AuthSettings defaults = AuthSettings.parse(new Fields(Json.object(), "auth"), Path.of(""));
        return new Authenticator(new Policy(defaults, Map.of(), false, List.of()), InstantSource.system());
    }

    /**
     * Never blocks. While there are no users and no authenticators, a client that sends a name is anonymous all the same.
     * Otherwise the first that knows the client decides, beginning with the users file.
     */
    public CompletableFuture<Admission> login(Login login) {
        return decide(login, policy).thenApply(admission -> {
            verdicts.merge(Fields.word(admission.verdict()), 1L, Long::sum);
            return admission;
        });
    }

    private CompletableFuture<Admission> decide(Login login, Policy now) {
        if (login.namedByCertificate() && !now.settings().certificateNeedsLogin()) {
            return CompletableFuture.completedFuture(new Admission(
                    Verdict.ACCEPTED, new Principal(Policy.CERTIFICATE, true, false, "", Units.INFINITE)));
        }
        boolean admitsAnonymous = now.admitsAnonymous(login.loopbackListener()) && !login.namedByCertificate();
        boolean presentsNothing = login.username().isEmpty() && login.password() == null;
        if (now.chain().isEmpty()
                ? login.username().isEmpty() || now.users().isEmpty()
                : presentsNothing && admitsAnonymous) {
            return just(admitsAnonymous ? Verdict.ACCEPTED : Verdict.NOT_AUTHORIZED);
        }
        PasswordHash hash = now.hashOf(login.username());
        if (hash == null && !now.chain().isEmpty()) {
            return passwords.isBlocked(login.host(), login.name())
                    ? just(Verdict.TOO_MANY_FAILURES)
                    : ask(now.chain(), login);
        }
        return check(login, hash)
                .thenCompose(verdict -> just(
                        verdict == Verdict.ACCEPTED && !Objects.equals(hash, policy.hashOf(login.username()))
                                ? Verdict.BAD_CREDENTIALS // a reload overtook the check
                                : verdict));
    }

    /** One that cannot answer ends the chain, since a later one might admit a client that it would have refused. */
    private CompletableFuture<Admission> ask(List<BackendCaller> chain, Login login) {
        if (chain.isEmpty()) {
            return just(
                    login.username().isEmpty() && login.password() == null
                            ? Verdict.NOT_AUTHORIZED
                            : passwords.decided(login, false));
        }
        BackendCaller first = chain.get(0);
        return first.ask(login)
                .thenCompose(answer -> answer.isEmpty()
                        ? just(Verdict.UNAVAILABLE)
                        : switch (answer.get().result()) {
                            case IGNORE -> ask(chain.subList(1, chain.size()), login);
                            case DENY -> just(passwords.decided(login, false));
                            case ALLOW -> admit(login, first, answer.get());
                        });
    }

    private CompletableFuture<Admission> admit(Login login, BackendCaller by, Backend.Answer answer) {
        Principal principal = new Principal(
                by.source,
                !login.username().isEmpty()
                        && (login.namedByCertificate()
                                || by.settings.bindsName().test(login)),
                answer.superuser(),
                answer.acl().isContainerNode() ? answer.acl().toString() : "",
                answer.expiresAtMs());
        return (answer.hash() == null
                        ? CompletableFuture.completedFuture(passwords.decided(login, true))
                        : check(login, answer.hash()))
                .thenApply(verdict -> new Admission(verdict, verdict == Verdict.ACCEPTED ? principal : null));
    }

    private CompletableFuture<Verdict> check(Login login, @Nullable PasswordHash hash) {
        return passwords.check(login.host(), login.name(), login.passwordOrEmpty(), hash, login.gone());
    }

    private static CompletableFuture<Admission> just(Verdict verdict) {
        return CompletableFuture.completedFuture(new Admission(verdict, null));
    }

    public LoginStatus status() {
        return new LoginStatus(
                Map.copyOf(verdicts),
                policy.chain().stream().map(BackendCaller::status).toList());
    }

    /** For a client whose login was accepted, or for a stored session. */
    public Rights rights(String clientId, @Nullable String username, String host, @Nullable Principal principal) {
        return new ClientRights(() -> policy, clientId, Objects.requireNonNullElse(username, ""), host, principal);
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
        Rights rights = rights(will.message().sender().clientId(), left.username(), left.host(), left.principal());
        return rights.stillAdmitted(true)
                && rights.mayPublish(Scheduling.realTopic(will.message().topic()));
    }

    /** @throws Refusal if the listener faces the network and nobody has said who may use it */
    public void checkListener(String name, boolean loopback) {
        Policy now = policy;
        if (!loopback && !now.checksNames() && now.settings().allowAnonymous() != AuthSettings.Anonymous.TRUE) {
            throw Refusal.badRequest(
                    "The listener " + name + " can be reached from the network, but there are no users in "
                            + Text.quote(now.settings().usersFile().toString())
                            + ". Add one with: sluice user add NAME. Or set authentication, or let anyone in with auth.allow_anonymous = true, or bind it to 127.0.0.1 without proxy_protocol.");
        }
    }

    /** @throws Refusal if the users file cannot be read; nothing has changed then */
    public Update prepare(AuthSettings settings) {
        List<BackendCaller> running = policy.chain();
        Policy next = Policy.read(
                settings,
                backend -> running.stream()
                        .filter(caller -> caller.settings.isSameAs(backend))
                        .findFirst()
                        .orElseGet(() -> new BackendCaller(backend, clock)));
        boolean opensUp = settings.allowAnonymous() == AuthSettings.Anonymous.AUTO && next.admitsAnonymous(true);
        if (opensUp && !running.isEmpty()) {
            throw Refusal.badRequest(
                    "The last authenticator is gone, which would let anonymous clients in. Put it back, or set auth.allow_anonymous to true or false.");
        }
        if (opensUp && policy.hasUsersFile()) {
            throw Refusal.badRequest(
                    "The users file " + Text.quote(settings.usersFile().toString())
                            + " is gone, which would let anonymous clients in. Put it back, or set auth.allow_anonymous to true or false.");
        }
        return new Update(Changes.between("users", policy.users(), next.users(), Map.Entry::getKey), () -> {
            policy = next;
            running.stream().filter(caller -> !next.chain().contains(caller)).forEach(BackendCaller::close);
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
        policy.chain().forEach(BackendCaller::close);
        passwords.close();
    }
}
