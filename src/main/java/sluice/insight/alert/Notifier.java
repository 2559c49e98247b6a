package sluice.insight.alert;

import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.httpclient.Poster;
import sluice.insight.finding.Finding;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;
import sluice.setting.Units;

/** Logs alerts, and posts them in order on a thread of its own, so that a slow webhook holds up nothing else. */
public final class Notifier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);
    private static final int MAX_WAITING = 1000;
    private static final Map<String, String> HEADERS = Map.of("Content-Type", "application/json; charset=utf-8");

    /** Between attempts. The last alone outlasts the 10 minutes for which DingTalk blocks a bot. */
    private static final List<Long> PAUSES_MS = List.of(1000L, 4000L, 16_000L, 60_000L, 240_000L, 660_000L);

    /** How often a pause looks whether a reload has changed the webhook. */
    private static final long POLL_MS = 1000;

    interface Sleeper {
        void sleep(long ms) throws InterruptedException;
    }

    private final BlockingQueue<Alert> waiting = new LinkedBlockingQueue<>(MAX_WAITING);
    private final Thread thread = new Thread(this::run, "sluice-alerts");
    private final ChatPace pace = new ChatPace();
    private final InstantSource clock;
    /** Chat services refuse a signature whose time is not that of the wall clock. */
    private final InstantSource wallClock;

    private final Sleeper sleeper;
    private final Supplier<@Nullable WebhookSettings> webhook;
    private final Consumer<Alert> done;
    private final ThrottledLog log;

    /**
     * @param webhook asked before each attempt, so that what waits goes to a corrected address
     * @param done told of each alert that the webhook has taken, or will not be offered again
     */
    public Notifier(InstantSource clock, Supplier<@Nullable WebhookSettings> webhook, Consumer<Alert> done) {
        this(clock, InstantSource.system(), Thread::sleep, webhook, done);
    }

    Notifier(
            InstantSource clock,
            InstantSource wallClock,
            Sleeper sleeper,
            Supplier<@Nullable WebhookSettings> webhook,
            Consumer<Alert> done) {
        this.clock = clock;
        this.wallClock = wallClock;
        this.sleeper = sleeper;
        this.webhook = webhook;
        this.done = done;
        log = new ThrottledLog(clock);
        thread.setDaemon(true);
        thread.start();
    }

    /** Logs the alert and posts it to the webhook. */
    public void tell(Alert alert) {
        Finding finding = alert.finding();
        LOG.atLevel(alert.firing() ? org.slf4j.event.Level.WARN : org.slf4j.event.Level.INFO)
                .log(
                        "alert_{} rule={} queue={} group={} finding={}{}",
                        alert.state(),
                        Text.quote(alert.rule()),
                        Objects.requireNonNullElse(alert.queue(), "-"),
                        Objects.requireNonNullElse(alert.group(), "-"),
                        finding == null ? "-" : Fields.word(finding.code()),
                        alert.firing() ? " " + alert.summary().en() : "");
        post(alert);
    }

    public void post(Alert alert) {
        WebhookSettings to = webhook.get();
        if (to == null) {
            done.accept(alert);
        } else if (!waiting.offer(alert)) {
            log.warn(
                    "alert_webhook_behind",
                    () -> MAX_WAITING + " alerts wait for the " + to + ", so new ones are only logged.");
            done.accept(alert);
        }
    }

    private void run() {
        try {
            while (true) {
                Alert alert = waiting.take();
                deliver(alert);
                done.accept(alert);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void deliver(Alert alert) throws InterruptedException {
        for (int attempt = 0; ; attempt++) {
            WebhookSettings to = webhook.get();
            PostFailure failure = to == null ? null : pacedAttempt(alert, to);
            if (failure == null) {
                return;
            }
            String what = "rule=" + Text.quote(alert.rule()) + " was not taken by the " + to + ": " + failure.problem();
            if (failure.lasting() || attempt == PAUSES_MS.size()) {
                log.warn("alert_webhook_failed", () -> what + ". It is given up.");
                return;
            }
            long pauseMs =
                    Math.min(Math.max(PAUSES_MS.get(attempt), failure.retryAfterMs()), Collections.max(PAUSES_MS));
            log.warn("alert_webhook_failed", () -> what + ". It is tried again in " + Units.duration(pauseMs) + ".");
            for (long leftMs = pauseMs; leftMs > 0 && Objects.equals(to, webhook.get()); leftMs -= POLL_MS) {
                sleeper.sleep(POLL_MS);
            }
        }
    }

    private @Nullable PostFailure pacedAttempt(Alert alert, WebhookSettings to) throws InterruptedException {
        sleeper.sleep(pace.waitMs(to.format(), clock.millis()));
        PostFailure failure = attempt(Post.of(alert, to, wallClock.millis()), to);
        pace.posted(to.format(), clock.millis());
        return failure;
    }

    /** Alerts are rare, so each attempt has a client of its own, and a quiet server has none. */
    private static @Nullable PostFailure attempt(Post post, WebhookSettings to) throws InterruptedException {
        try (Poster<Optional<PostFailure>> poster = new Poster<>(
                post.server(),
                1,
                to.timeoutMs(),
                (status, retryAfter, date, body) ->
                        Optional.ofNullable(PostFailure.in(status, retryAfter, body, to.format())))) {
            return poster.post(post.path(), HEADERS, Json.write(post.body()))
                    .get(to.timeoutMs(), TimeUnit.MILLISECONDS)
                    .orElse(null);
        } catch (ExecutionException e) {
            return PostFailure.passing(
                    Objects.requireNonNullElse(e.getCause(), e).getClass().getSimpleName());
        } catch (TimeoutException e) {
            return PostFailure.passing("no reply within " + Units.duration(to.timeoutMs()));
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
