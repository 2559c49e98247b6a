package sluice.source;

import java.time.InstantSource;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.MonotonicClock;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;
import sluice.source.SourceStatus.Cause;
import sluice.source.SourceStatus.State;

/** Counts and logs what happens to one source. It outlasts reloads, and is safe on any thread. */
final class SourceMeter {
    static final int RECENT_TOPICS = 10;
    private static final int MAX_TEXT_CHARS = 500;

    private final String name;
    private final InstantSource clock;
    private final ThrottledLog log;
    private final Set<String> unmatchedTopics = new LinkedHashSet<>();
    private final Map<Cause, Long> rejected = new EnumMap<>(Cause.class);
    private @Nullable String lastError;
    private long lastErrorAtMs;
    private long lastReceivedAtMs;
    private long received;
    private long unmatched;
    private long unmatchedKept;
    private long otherEvents;

    SourceMeter(String name, InstantSource clock) {
        this.name = name;
        this.clock = clock;
        log = new ThrottledLog(MonotonicClock.SYSTEM);
    }

    long nowMs() {
        return clock.millis();
    }

    synchronized void received(int messages) {
        if (messages > 0) {
            received += messages;
            lastReceivedAtMs = clock.millis();
        }
    }

    synchronized void otherEvents(int events) {
        otherEvents += events;
    }

    synchronized void unmatched(String topic, boolean kept) {
        unmatched++;
        unmatchedKept += kept ? 1 : 0;
        String shown = Text.cut(topic, MAX_TEXT_CHARS);
        unmatchedTopics.remove(shown);
        unmatchedTopics.add(shown);
        if (unmatchedTopics.size() > RECENT_TOPICS) {
            unmatchedTopics.remove(unmatchedTopics.iterator().next());
        }
        log.warn(
                "source_message_unmatched",
                () -> "source=" + name + " topic=" + Text.quote(topic) + " matches no queue"
                        + (kept ? "." : ". To keep such messages, set sources.unmatched_queue."));
    }

    synchronized void rejected(Rejection rejection) {
        rejected.merge(rejection.reason(), 1L, Long::sum);
        failed("source_rejected_" + Fields.word(rejection.reason()), rejection.getMessage());
    }

    /** @param event the name of the log event */
    synchronized void failed(String event, String error) {
        lastError = Text.cut(error, MAX_TEXT_CHARS);
        lastErrorAtMs = clock.millis();
        log.warnByReason(event, error, () -> "source=" + name + " " + Text.quote(error));
    }

    synchronized SourceStatus status(
            String type, String address, State state, long sinceMs, int connections, int connected) {
        return new SourceStatus(
                name,
                type,
                address,
                state,
                sinceMs,
                connections,
                connected,
                lastError,
                lastErrorAtMs,
                lastReceivedAtMs,
                received,
                unmatched,
                unmatchedKept,
                List.copyOf(unmatchedTopics),
                Map.copyOf(rejected),
                otherEvents);
    }
}
