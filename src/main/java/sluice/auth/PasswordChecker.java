package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.auth.Authenticator.Verdict;

/**
 * Checks passwords on a bounded pool. A password that has passed once is recognised by a quick digest kept in memory,
 * so a fleet that reconnects costs no slow hashes. A fast hash is checked at once. A new wrong guess always takes a slow one,
 * so that the time does not tell whether the user exists.
 */
final class PasswordChecker implements AutoCloseable {
    static final int MAX_WAITING = 1024;

    private static final int MAX_PASSED = 100_000;
    private static final int THREADS = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

    /** @param fingerprint stands for the user name, the password and the stored hash */
    private record Attempt(String host, String username, String fingerprint) {}

    /** @param hash null if an authenticator judged the password itself */
    private record Passed(@Nullable PasswordHash hash, Attempt attempt) {}

    /** @param clients for each that waits for this verdict, whether it has gone */
    private record Waiting(CompletableFuture<Verdict> verdict, Deque<BooleanSupplier> clients) {
        boolean isAbandoned() {
            while (!clients.isEmpty() && clients.getFirst().getAsBoolean()) {
                clients.removeFirst();
            }
            return clients.isEmpty();
        }
    }

    private final FailedLogins failures;
    private final PasswordHash decoy = PasswordHash.ofNobody();

    /** By user name, since several users' lines may hold the same hash. Those unused for longest are forgotten. */
    private final Map<String, Passed> passed = Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Passed> eldest) {
            return size() > MAX_PASSED;
        }
    });

    private final Map<Attempt, Waiting> waiting = new HashMap<>();
    private final ThreadPoolExecutor pool = newPool(THREADS);

    /** Checks for hosts that are at their limit of failures wait here, so that they hold up no other host. */
    private final ThreadPoolExecutor poolForFailingHosts = newPool(1);

    PasswordChecker(FailedLogins failures) {
        this.failures = failures;
    }

    private static ThreadPoolExecutor newPool(int threads) {
        return new ThreadPoolExecutor(
                threads, threads, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), task -> {
                    Thread thread = new Thread(task, "sluice-passwords");
                    thread.setDaemon(true);
                    return thread;
                });
    }

    /** @param stored null for an unknown user */
    synchronized CompletableFuture<Verdict> check(
            String host, String username, byte[] password, @Nullable PasswordHash stored, BooleanSupplier gone) {
        if (isBlocked(host, username)) {
            return CompletableFuture.completedFuture(Verdict.TOO_MANY_FAILURES);
        }
        PasswordHash hash = stored == null ? decoy : stored;
        Attempt attempt = new Attempt(
                host, username, Digests.fingerprint(hash.stored().getBytes(UTF_8), username.getBytes(UTF_8), password));
        if (hash.isSlow() ? hasPassed(attempt) : hash.matches(password)) {
            passed.put(username, new Passed(hash, attempt));
            return CompletableFuture.completedFuture(Verdict.ACCEPTED);
        }
        Waiting same = waiting.get(attempt);
        if (same != null) {
            same.clients().add(gone);
            return same.verdict();
        }
        if (failures.hasFailed(host, username, attempt.fingerprint())) {
            return CompletableFuture.completedFuture(Verdict.BAD_CREDENTIALS);
        }
        // Counted before it waits, or a burst could test any number of guesses against the quick digest.
        Passed before = passed.get(username);
        boolean knownWrong = stored == null || !stored.isSlow() || (before != null && stored.equals(before.hash()));
        if (knownWrong) {
            failures.record(host, username, attempt.fingerprint());
        }
        CompletableFuture<Verdict> verdict = new CompletableFuture<>();
        try {
            (failures.isAtLimit(host) ? poolForFailingHosts : pool).execute(() -> {
                if (dropIfAbandoned(attempt)) {
                    verdict.complete(Verdict.BUSY);
                } else {
                    finish(
                            attempt,
                            verdict,
                            !knownWrong && isBlocked(host, username)
                                    ? Verdict.TOO_MANY_FAILURES
                                    : verify(hash.isSlow() ? hash : decoy, password, attempt));
                }
            });
            waiting.put(attempt, new Waiting(verdict, new ArrayDeque<>(List.of(gone))));
        } catch (RejectedExecutionException full) {
            verdict.complete(Verdict.BUSY);
        }
        return verdict;
    }

    private synchronized boolean dropIfAbandoned(Attempt attempt) {
        return requireNonNull(waiting.get(attempt)).isAbandoned() && waiting.remove(attempt) != null;
    }

    private Verdict verify(PasswordHash hash, byte[] password, Attempt attempt) {
        if (hasPassed(attempt) || hash.matches(password)) {
            passed.put(attempt.username(), new Passed(hash, attempt));
            return Verdict.ACCEPTED;
        }
        failures.record(attempt.host(), attempt.username(), attempt.fingerprint());
        return Verdict.BAD_CREDENTIALS;
    }

    private void finish(Attempt attempt, CompletableFuture<Verdict> future, Verdict verdict) {
        synchronized (this) {
            waiting.remove(attempt);
        }
        future.complete(verdict);
    }

    /** Counts what an authenticator has decided without a hash. A host that has been blocked meanwhile does not learn it. */
    synchronized Verdict decided(Login login, boolean allowed) {
        if (isBlocked(login.host(), login.name())) {
            return Verdict.TOO_MANY_FAILURES;
        }
        if (allowed) {
            passed.put(login.name(), new Passed(null, new Attempt(login.host(), login.name(), "")));
            return Verdict.ACCEPTED;
        }
        failures.record(login.host(), login.name(), Digests.fingerprint(login.passwordOrEmpty()));
        return Verdict.BAD_CREDENTIALS;
    }

    boolean isBlocked(String host, String username) {
        Passed before = passed.get(username);
        return failures.blockedForMs(
                        host,
                        username,
                        before != null && before.attempt().host().equals(host))
                > 0;
    }

    private boolean hasPassed(Attempt attempt) {
        Passed before = passed.get(attempt.username());
        return MessageDigest.isEqual(
                attempt.fingerprint().getBytes(UTF_8),
                (before == null ? "" : before.attempt().fingerprint()).getBytes(UTF_8));
    }

    @Override
    public void close() {
        List<CompletableFuture<Verdict>> abandoned;
        synchronized (this) {
            pool.shutdownNow();
            poolForFailingHosts.shutdownNow();
            abandoned = waiting.values().stream().map(Waiting::verdict).toList();
        }
        abandoned.forEach(verdict -> verdict.complete(Verdict.BUSY));
    }
}
