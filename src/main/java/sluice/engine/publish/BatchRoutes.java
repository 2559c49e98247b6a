package sluice.engine.publish;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.state.EngineSettings;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.session.stored.PublishProgress;
import sluice.setting.Units;

/** Which queues, and which of their parts, take each message of one batch. */
final class BatchRoutes {
    /** For how long a batch may be sent again under its token. A QoS 2 message may be repeated at any time. */
    private static final long TOKEN_LIFE_MS = TimeUnit.DAYS.toMillis(1);

    private final List<Message> messages;
    private final @Nullable Resend resend;
    private final EngineSettings settings;

    /** Every step uses one catalog, or a message could miss both a new queue and the subscription that became its group. */
    private Catalog catalog;

    /** By the id of a queue that has been widened, the number of parts among which this batch is divided. */
    private final Map<Integer, Integer> widths = new HashMap<>(0);

    private boolean widthsAreFixed;

    /** By index, the queues that take each message, by the shard of the part. Worked out when it is first needed. */
    private final List<@Nullable Map<Integer, List<Integer>>> routes;

    /** A sender mostly keeps to one topic, so the last lookup is remembered. */
    private @Nullable String lastTopic;

    private List<Integer> lastQueueIds = List.of();

    BatchRoutes(List<Message> messages, @Nullable Resend resend, Catalog catalog, EngineSettings settings) {
        this.messages = messages;
        this.resend = resend;
        this.catalog = catalog;
        this.settings = settings;
        routes = new ArrayList<>(Collections.nCopies(messages.size(), null));
    }

    Catalog catalog() {
        return catalog;
    }

    /** For use before the first step. Messages are routed anew if the catalog has changed. */
    void use(Catalog latest) {
        if (!catalog.equals(latest)) {
            catalog = latest;
            Collections.fill(routes, null);
            lastTopic = null;
        }
    }

    /** Keeps the widths that have been used so far for the rest of the batch, and gives them by queue id. */
    Map<Integer, Integer> fixWidths() {
        widthsAreFixed = true;
        return widths;
    }

    /** If the batch learns of a raise late, the width from before any raise is safe: the old part passes a moved key on. */
    private int widthOf(Catalog.Entry queue) {
        if (widthsAreFixed) {
            return widths.getOrDefault(
                    queue.id(), queue.layout().raises().get(0).from());
        }
        return widths.computeIfAbsent(
                queue.id(),
                id -> catalog.widthOf(
                        queue,
                        messages.stream().anyMatch(message -> message.origin() != null)
                                ? Units.INFINITE
                                : resend != null ? TOKEN_LIFE_MS : 0,
                        settings.clock().millis()));
    }

    List<Integer> queuesOf(String topic) {
        if (!topic.equals(lastTopic)) {
            lastTopic = topic;
            lastQueueIds = catalog.route(topic);
        }
        return lastQueueIds;
    }

    /** The ids of the queues that have yet to take the message at this index, by the shard of the part that is to get it. */
    Map<Integer, List<Integer>> queuesByShard(int index) {
        Map<Integer, List<Integer>> known = routes.get(index);
        if (known == null) {
            known = repeatsRoute(index) ? routes.get(index - 1) : null;
            known = known != null ? known : route(index);
            routes.set(index, known);
        }
        return known;
    }

    /** Whether the message at this index has the topic of the one before it, and nothing but the topic decides its queues. */
    boolean repeatsRoute(int index) {
        String topic = messages.get(index).topic();
        return index > 0
                && resend == null
                && topic.equals(messages.get(index - 1).topic())
                && !catalog.anyPartitioned(queuesOf(topic));
    }

    private Map<Integer, List<Integer>> route(int index) {
        Message message = messages.get(index);
        List<Integer> queueIds = queuesOf(message.topic());
        if (resend != null) {
            // A part that took the message under an earlier token may be in another shard than the one that has its key
            // now.
            for (PublishProgress done : resend.earlierOf(index).values()) {
                queueIds = done.queuesLeft(queueIds);
            }
        }
        return catalog.byShardOfPart(
                queueIds,
                this::widthOf,
                () -> new MessageScope(message, settings.clock().millis(), settings.zone()));
    }
}
