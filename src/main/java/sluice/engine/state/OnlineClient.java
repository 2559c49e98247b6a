package sluice.engine.state;

import java.util.concurrent.CompletableFuture;
import sluice.session.ConnectionInfo;

/** A connected client, as the engine sees it. Safe on any thread. */
public interface OnlineClient {
    /**
     * Counts of this connection, which may trail by a moment.
     *
     * @param inflightInMemory those in flight that neither a queue nor a stored session holds
     * @param waiting messages in memory; a stored session has more on disk
     */
    record Traffic(
            int subscriptions,
            int inflight,
            int inflightInMemory,
            int inflightMax,
            int waiting,
            long dropped,
            long messagesIn,
            long messagesOut,
            long bytesIn,
            long bytesOut) {
        public static final Traffic NONE = new Traffic(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }

    String clientId();

    ConnectionInfo connectionInfo();

    Traffic traffic();

    /** Closes it for a newer connection with its client id. Completes once it has let go of its session. */
    CompletableFuture<?> takeOver();

    /** Closes it and ends its session. Completes once it has let go of that. */
    CompletableFuture<?> kick();

    /** Closes it, without its will, because it is banned. Its session stays. */
    void ban();

    /** Closes it because its session's shard is leaving this node. Completes once it has let go of the session. */
    CompletableFuture<?> dismiss();
}
