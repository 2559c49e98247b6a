package sluice.mqtt.connection;

import java.time.InstantSource;

/** Holds one client to its listener's rates, and reports a client that is slowed or sends bursts, for the doctor. */
final class PublishThrottle {
    /** This many messages within a second are a burst. */
    private static final int BURST_MESSAGES = 1000;

    /** A long pause is taken in parts, so that it is reported as it passes and no timer outlasts its connection by much. */
    private static final long MAX_PAUSE_MS = 1000;

    private final Client client;
    private final InstantSource clock;
    private final boolean limited;
    private final RateBucket messages;
    private final RateBucket bytes;
    private boolean paused;
    private int counted;
    private long countedSinceMs;

    PublishThrottle(Client client) {
        this.client = client;
        ListenerInfo listener = client.connection.listenerInfo;
        clock = client.broker.engine().settings().monotonic();
        limited =
                !listener.messagesRate().isUnlimited() || !listener.bytesRate().isUnlimited();
        messages = new RateBucket(listener.messagesRate(), clock.millis());
        bytes = new RateBucket(listener.bytesRate(), clock.millis());
    }

    boolean isPaused() {
        return paused;
    }

    /** Whether to leave the next PUBLISH unread. The connection is woken when that may have changed. */
    @SuppressWarnings("FutureReturnValueIgnored") // the timer only wakes the connection
    boolean mustWait() {
        if (limited && !paused) {
            long nowMs = clock.millis();
            long pauseMs = Math.min(MAX_PAUSE_MS, Math.max(messages.pauseMs(nowMs), bytes.pauseMs(nowMs)));
            if (pauseMs > 0) {
                paused = true;
                client.session.slowed(client.clientId(), pauseMs);
                client.connection.schedule(pauseMs, () -> paused = false);
            }
        }
        return paused;
    }

    /** A PUBLISH of this size has been read. */
    void take(int packetBytes) {
        messages.take(1);
        bytes.take(packetBytes);
        if (counted++ == 0) {
            countedSinceMs = clock.millis();
        } else if (counted == BURST_MESSAGES) {
            counted = 0;
            if (clock.millis() - countedSinceMs < 1000) {
                client.session.sentBurst(client.clientId(), BURST_MESSAGES);
            }
        }
    }
}
