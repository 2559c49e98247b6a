package sluice.source;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.publish.Resend;
import sluice.engine.rpc.Shards;
import sluice.engine.state.OriginToken;
import sluice.setting.MonotonicClock;
import sluice.setting.Text;
import sluice.source.SourceStatus.Cause;
import sluice.source.SourceStatus.State;

/**
 * One client id at a broker, and its thread: connects, stores what arrives, acknowledges it once it is synced, and
 * connects again. A batch is whatever arrived while the one before it was syncing.
 */
final class UpstreamConnection {
    record Standing(State state, long sinceMs, boolean connected) {}

    private static final Logger LOG = LoggerFactory.getLogger(UpstreamConnection.class);
    private static final long FIRST_BACKOFF_MS = 100;
    private static final long MAX_BACKOFF_MS = 10_000;
    private static final long MAX_STORE_BACKOFF_MS = 1000;
    private static final long POLL_MS = 250;

    /** After this much silence, a session with no subscriptions is taken to be empty. */
    private static final long DRAINED_AFTER_MS = 1000;

    private final UpstreamSettings settings;
    private final String clientId;
    private final Intake intake;
    private final SourceMeter meter;
    private final SessionFilters filters;
    private final Acknowledgements acknowledgements = new Acknowledgements();
    private final CompletableFuture<Void> subscribed = new CompletableFuture<>();
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile @Nullable CompletableFuture<?> retireAfter;
    private volatile Standing standing;

    /** Of the messages that are being stored under the token with this sequence. */
    private final IdentityHashMap<Arrival, Integer> numbers = new IdentityHashMap<>();

    private long sequence;

    /** Received on the present link and not yet stored. */
    private List<Arrival> held = List.of();

    UpstreamConnection(UpstreamSettings settings, String clientId, Shards shards, Intake intake, SourceMeter meter) {
        this.settings = settings;
        this.clientId = clientId;
        this.intake = intake;
        this.meter = meter;
        filters = new SessionFilters(shards, settings.name(), clientId);
        standing = new Standing(State.CONNECTING, meter.nowMs(), false);
    }

    /** @param predecessors the end of the connections that used this session before */
    void start(CompletableFuture<?> predecessors) {
        Thread thread = new Thread(() -> run(predecessors), "source-" + settings.name());
        thread.setDaemon(true);
        thread.start();
    }

    /** Disconnects and leaves the session as it is, for whoever uses this client id next. */
    void stop() {
        stopping.complete(null);
    }

    /** Once the others have taken over: unsubscribes, stores what the session still holds, and ends. */
    void retire(CompletableFuture<?> others) {
        retireAfter = others;
    }

    boolean usesSessionOf(UpstreamConnection other) {
        return other.usesSession(settings, clientId);
    }

    boolean usesSession(UpstreamSettings source, String id) {
        return clientId.equals(id)
                && (settings.name().equals(source.name()) || settings.server().equals(source.server()));
    }

    String clientId() {
        return clientId;
    }

    /** The shard whose owner runs it. */
    int shard(int shards) {
        return settings.shardOf(clientId, shards);
    }

    CompletableFuture<Void> subscribed() {
        return subscribed;
    }

    CompletableFuture<Void> ended() {
        return ended;
    }

    Standing standing() {
        return standing;
    }

    private void run(CompletableFuture<?> predecessors) {
        try {
            predecessors.join();
            long backoffMs = FIRST_BACKOFF_MS;
            while (!stopping.isDone()) {
                long beganMs = MonotonicClock.SYSTEM.millis();
                String loss = attempt();
                if (loss == null || stopping.isDone()) {
                    return;
                }
                meter.failed("source_down", clientId + " at " + settings.server() + ": " + loss);
                enter(State.DOWN, false);
                if (retireAfter != null) {
                    LOG.warn(
                            "source_session_left source={} client_id={} is no longer configured and could not"
                                    + " unsubscribe. Remove its session at the broker.",
                            settings.name(),
                            Text.quote(clientId));
                    return;
                }
                // Only a link that lasted starts the backoff again, or two clients with one id would fight at speed.
                backoffMs = MonotonicClock.SYSTEM.millis() - beganMs > 2 * MAX_BACKOFF_MS
                        ? FIRST_BACKOFF_MS
                        : Math.min(MAX_BACKOFF_MS, backoffMs * 2);
                pause(ThreadLocalRandom.current().nextLong(backoffMs / 2, backoffMs));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            ended.complete(null);
        }
    }

    /** Gives why the link was lost, or null if it ended as asked. */
    private @Nullable String attempt() throws InterruptedException {
        try {
            List<String> before = filters.read().join();
            PublishReader publishes = new PublishReader(
                    settings.mqtt5(),
                    intake.maxMessageBytes(),
                    acknowledgements,
                    warning -> meter.failed("source_property_left_out", warning));
            try (BrokerLink link = new BrokerLink(settings, clientId, publishes, intake.memory())) {
                CompletableFuture<Boolean> connecting = link.connect(true);
                CompletableFuture.anyOf(connecting, stopping).join();
                if (!connecting.isDone()) {
                    return null;
                }
                boolean resumed = connecting.join();
                if (!resumed && !before.isEmpty()) {
                    filters.write(List.of());
                    meter.failed(
                            "source_session_lost",
                            "The broker no longer had the session of " + clientId
                                    + ", so it kept nothing for Sluice while the two were apart.");
                }
                UpstreamSubscriptions subscriber =
                        new UpstreamSubscriptions(link, settings, resumed ? before : List.of(), filters, meter);
                serve(link, subscriber);
                String loss = link.lossReason();
                finish(link, subscriber, loss != null);
                return loss;
            }
        } catch (RuntimeException e) {
            return Text.deepestCause(e);
        }
    }

    private void serve(BrokerLink link, UpstreamSubscriptions subscriber) throws InterruptedException {
        long backoffMs = 0;
        long busyAtMs = MonotonicClock.SYSTEM.millis();
        boolean leaving = false;
        held = List.of();
        while (!stopping.isDone() && link.lossReason() == null) {
            CompletableFuture<?> others = retireAfter;
            if (!leaving && others != null && others.isDone()) {
                leaving = true;
                subscriber.leave();
                busyAtMs = MonotonicClock.SYSTEM.millis();
            }
            subscriber.advance();
            report(subscriber);
            if (held.isEmpty()) {
                backoffMs = 0;
                numbers.clear();
                held = link.arrivals().take(POLL_MS);
            } else {
                backoffMs = Math.min(MAX_STORE_BACKOFF_MS, backoffMs * 2 + 10);
                pause(backoffMs);
                // One message asks for room, so that waiting costs little and counts few refusals.
                if (!store(held.subList(0, 1), subscriber).isEmpty()) {
                    continue;
                }
                backoffMs = 0;
                held = held.subList(1, held.size());
            }
            if (!held.isEmpty() || !subscriber.isSettled()) {
                held = store(held, subscriber);
                busyAtMs = MonotonicClock.SYSTEM.millis();
            } else if (leaving && MonotonicClock.SYSTEM.millis() - busyAtMs >= DRAINED_AFTER_MS) {
                return;
            }
        }
    }

    private void report(UpstreamSubscriptions subscriber) {
        if (subscriber.isRefused()) {
            enter(State.SUBSCRIPTION_REFUSED, true);
        } else if (!held.isEmpty()) {
            enter(State.BLOCKED, true);
        } else if (subscriber.isSettled()) {
            enter(State.UP, true);
            subscribed.complete(null);
        }
    }

    /**
     * Stores the last arrivals of a link. After a clean end the broker sends again all but QoS 0. After a loss it may
     * have crashed and forgotten them, so all are stored, and {@link Acknowledgements} knows them if they come again.
     */
    private void finish(BrokerLink link, UpstreamSubscriptions subscriber, boolean lost) throws InterruptedException {
        link.close();
        List<Arrival> last = Stream.concat(held.stream(), link.arrivals().take(0).stream())
                .filter(arrival -> lost || arrival.message().qos() == 0)
                .toList();
        held = List.of();
        for (Arrival arrival : store(last, subscriber)) {
            if (arrival.message().qos() == 0) {
                meter.rejected(new Rejection(
                        Cause.ABANDONED, "A QoS 0 message still waited for room when its connection ended."));
            }
        }
    }

    /** Gives back those to be tried again. The others are acknowledged, or one bad message would block the rest. */
    private List<Arrival> store(List<Arrival> arrivals, UpstreamSubscriptions subscriber) {
        List<Arrival> batch = new ArrayList<>(arrivals.size());
        for (Arrival arrival : arrivals) {
            if (subscriber.isRepeat(arrival) || !isStorable(arrival)) {
                arrival.acknowledge().run();
            } else {
                batch.add(arrival);
            }
        }
        if (batch.isEmpty()) {
            return batch;
        }
        if (intake.isFull()) {
            intake.whenRoom().join();
        }
        List<@Nullable Rejection> results = intake.store(
                        batch.stream().map(Arrival::message).toList(), resendOf(batch), meter)
                .join();
        List<Arrival> again = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            Rejection rejection = results.get(i);
            if (rejection != null) {
                meter.rejected(rejection);
            }
            if (rejection != null && rejection.passes()) {
                again.add(batch.get(i));
            } else {
                batch.get(i).acknowledge().run();
            }
        }
        return again;
    }

    /** A message keeps its number until all that were taken with it are stored, so no shard stores it twice. */
    private Resend resendOf(List<Arrival> batch) {
        if (numbers.isEmpty()) {
            sequence = ThreadLocalRandom.current().nextLong();
        }
        batch.forEach(arrival -> numbers.putIfAbsent(arrival, numbers.size()));
        return new Resend(
                new OriginToken("source " + settings.name() + " " + clientId, sequence),
                batch.stream().map(numbers::get).toList());
    }

    private boolean isStorable(Arrival arrival) {
        try {
            if (arrival.rejection() != null) {
                throw arrival.rejection();
            }
            intake.check(arrival.message());
            return true;
        } catch (Rejection rejection) {
            meter.rejected(rejection);
            return false;
        }
    }

    private void enter(State state, boolean connected) {
        State before = standing.state();
        if (state != before) {
            standing = new Standing(state, meter.nowMs(), connected);
            if (state == State.UP && before != State.BLOCKED) {
                LOG.info("source_up source={} client_id={}", settings.name(), Text.quote(clientId));
            }
        }
    }

    private void pause(long ms) {
        stopping.copy().completeOnTimeout(null, ms, TimeUnit.MILLISECONDS).join();
    }
}
