package sluice.auth;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;
import sluice.setting.Units;

/**
 * Calls one authenticator on its own threads, behind a bounded line. While it keeps failing, nobody waits in that line:
 * as many logins as it has threads try it, and the rest are turned away at once.
 */
final class BackendCaller implements AutoCloseable {
    /** Room for a fleet that connects all at once. */
    static final int MAX_WAITING = 50_000;

    static final long MAX_WAIT_MS = 20_000;
    /** Fewer failures in a row than this may be one client's doing. */
    static final int FAILURES_TO_SHED = 3;
    /** With no login to try it, an old failure says nothing of the present. */
    static final long FAILURE_SHOWN_MS = 5 * 60_000;

    final BackendSettings settings;
    final String source;
    private final InstantSource clock;
    private final ThrottledLog log;
    private final ThreadPoolExecutor pool;
    private final Object opening = new Object();
    private @Nullable Backend backend;
    private int underWay;
    private int failuresInARow;
    private String error = "";
    private long firstFailureMs;
    private long lastFailureMs;
    private long answered;
    private long unavailable;

    /** Opens nothing until the first login. */
    BackendCaller(BackendSettings settings, InstantSource clock) {
        this.settings = settings;
        this.source = settings.source();
        this.clock = clock;
        log = new ThrottledLog(clock);
        DefaultThreadFactory threads = new DefaultThreadFactory("sluice-login-" + settings.kind(), true);
        pool =
                new ThreadPoolExecutor(
                        settings.threads(),
                        settings.threads(),
                        0,
                        TimeUnit.SECONDS,
                        new LinkedBlockingQueue<>(),
                        threads) {
                    @Override
                    protected void terminated() {
                        synchronized (opening) {
                            if (backend != null) {
                                backend.close();
                            }
                        }
                    }
                };
    }

    /** Never blocks or fails. Empty if the authenticator cannot say. */
    synchronized CompletableFuture<Optional<Backend.Answer>> ask(Login login) {
        if (pool.isShutdown() || underWay >= (failuresInARow >= FAILURES_TO_SHED ? settings.threads() : MAX_WAITING)) {
            unavailable++;
            return CompletableFuture.completedFuture(Optional.empty());
        }
        underWay++;
        long sinceMs = clock.millis();
        boolean mayTryAnyway = failuresInARow >= FAILURES_TO_SHED;
        return CompletableFuture.supplyAsync(
                () -> {
                    Optional<Backend.Answer> answer = Optional.empty();
                    try {
                        answer = login.gone().getAsBoolean() || !mayCall(sinceMs, mayTryAnyway) ? answer : call(login);
                        return answer;
                    } finally {
                        ended(answer.isPresent(), login);
                    }
                },
                pool);
    }

    private synchronized boolean mayCall(long sinceMs, boolean mayTryAnyway) {
        if (clock.millis() - sinceMs > MAX_WAIT_MS) {
            noteError("logins waited for it for over " + Units.duration(MAX_WAIT_MS)
                    + ". Raise its pool_size, or make it faster");
            return false;
        }
        return !pool.isShutdown() && (mayTryAnyway || failuresInARow < FAILURES_TO_SHED);
    }

    private Optional<Backend.Answer> call(Login login) {
        Backend.Answer answer;
        try {
            answer = opened().ask(login);
            GrantedRules.parse(answer.acl());
        } catch (IllegalArgumentException | Refusal unusable) {
            log.warn(
                    "login_unusable",
                    () -> settings + " cannot admit " + Text.quote(login.name()) + ": " + unusable.getMessage());
            answer = Backend.Answer.DENY;
        } catch (IOException | RuntimeException e) {
            synchronized (this) {
                failuresInARow++;
                noteError(
                        e instanceof IOException
                                ? String.valueOf(e.getMessage())
                                : e.getClass().getSimpleName());
            }
            return Optional.empty();
        }
        synchronized (this) {
            failuresInARow = 0;
            error = "";
        }
        return Optional.of(answer);
    }

    private Backend opened() {
        synchronized (opening) {
            if (backend == null) {
                backend = settings.opener().get();
            }
            return backend;
        }
    }

    private synchronized void noteError(String why) {
        if (!isFailing()) {
            firstFailureMs = clock.millis();
        }
        lastFailureMs = clock.millis();
        error = Text.cut(why, 200);
        log.warn("login_backend_down", () -> settings + ": " + Text.quote(why));
    }

    private synchronized void ended(boolean hasAnswer, Login login) {
        underWay--;
        if (hasAnswer) {
            answered++;
        } else if (!login.gone().getAsBoolean()) {
            unavailable++;
        }
    }

    private boolean isFailing() {
        return !error.isEmpty() && clock.millis() - lastFailureMs < FAILURE_SHOWN_MS;
    }

    synchronized LoginStatus.OfBackend status() {
        boolean failing = isFailing();
        return new LoginStatus.OfBackend(
                settings.key(),
                settings.kind(),
                settings.target(),
                failing ? error : null,
                failing ? clock.millis() - firstFailureMs : 0,
                underWay,
                answered,
                unavailable);
    }

    /** Calls under way finish, and the logins that wait are turned away. */
    @Override
    public synchronized void close() {
        pool.shutdown();
    }
}
