package sluice.source;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import sluice.message.TopicFilter;
import sluice.setting.MonotonicClock;
import sluice.setting.Text;

/**
 * Brings the subscriptions of one link's session in line with the settings. It never waits, since the broker's answers
 * queue behind deliveries that the calling thread has to store.
 */
final class UpstreamSubscriptions {
    private static final long RETRY_MS = 5000;

    private final BrokerLink link;
    private final UpstreamSettings settings;
    private final SessionFilters stored;
    private final SourceMeter meter;

    /** What the session may hold. */
    private final Set<String> held;

    /** Those that the session did not hold before this link. */
    private final List<TopicFilter> fresh;

    private final Set<String> missing;
    private final Map<String, CompletableFuture<Integer>> asked = new LinkedHashMap<>();
    private CompletableFuture<?> leaving = CompletableFuture.completedFuture(null);
    private long retryAtMs;
    private boolean refused;

    /** @param held what the session held when the link was made */
    UpstreamSubscriptions(
            BrokerLink link, UpstreamSettings settings, List<String> held, SessionFilters stored, SourceMeter meter) {
        this.link = link;
        this.settings = settings;
        this.stored = stored;
        this.meter = meter;
        this.held = new LinkedHashSet<>(held);
        fresh = settings.filters().stream()
                .filter(filter -> !held.contains(filter))
                .map(UpstreamSettings::topicsOf)
                .toList();
        // Even those that it holds: a broker that crashed may have come back with an older copy of the session.
        missing = new LinkedHashSet<>(settings.filters());
    }

    /** Does whatever is due. New filters come before old ones go, which leaves no gap between the two. */
    void advance() {
        if (asked.isEmpty() && !missing.isEmpty() && MonotonicClock.SYSTEM.millis() >= retryAtMs) {
            if (held.addAll(missing)) {
                stored.write(held);
            }
            missing.forEach(filter -> asked.put(filter, waking(link.subscribe(filter))));
        }
        if (!asked.isEmpty() && asked.values().stream().allMatch(CompletableFuture::isDone)) {
            asked.forEach(this::answered);
            asked.clear();
            refused = !missing.isEmpty();
            retryAtMs = MonotonicClock.SYSTEM.millis() + RETRY_MS;
            if (!refused) {
                keepOnly(settings.filters());
            }
        }
    }

    private void answered(String filter, CompletableFuture<Integer> answer) {
        try {
            int granted = answer.join();
            missing.remove(filter);
            if (granted == 0 && settings.qos() > 0) {
                meter.failed(
                        "source_qos_lowered",
                        "The broker grants only QoS 0 for " + Text.quote(filter) + ", so messages can be lost.");
            }
        } catch (CompletionException e) {
            if (link.lossReason() == null) {
                meter.failed("source_subscription_refused", refusal(filter, e));
            }
        }
    }

    static String refusal(String filter, Throwable failure) {
        return "The broker refused the subscription to " + Text.quote(filter) + ": " + Text.deepestCause(failure);
    }

    /** Asks for the end of every subscription. */
    void leave() {
        missing.clear();
        asked.clear();
        keepOnly(List.of());
    }

    private void keepOnly(List<String> wanted) {
        CompletableFuture<?>[] answers = held.stream()
                .filter(filter -> !wanted.contains(filter))
                .map(link::unsubscribe)
                .toArray(CompletableFuture<?>[]::new);
        if (answers.length > 0) {
            leaving = waking(CompletableFuture.allOf(answers).thenRun(() -> stored.write(wanted)));
            held.retainAll(wanted);
        }
    }

    private <T> CompletableFuture<T> waking(CompletableFuture<T> answer) {
        CompletableFuture<?> unused =
                answer.whenComplete((result, failure) -> link.arrivals().wake());
        return answer;
    }

    /** Whether every filter is granted and every old one gone. */
    boolean isSettled() {
        return missing.isEmpty() && leaving.isDone();
    }

    boolean isRefused() {
        return refused;
    }

    /** MQTT 3 sends the retained messages with every SUBSCRIBE, though the session has brought them already. */
    boolean isRepeat(Arrival arrival) {
        return arrival.retained()
                && !settings.mqtt5()
                && fresh.stream()
                        .noneMatch(filter -> filter.matches(arrival.message().topic()));
    }
}
