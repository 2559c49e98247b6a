package sluice.session;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.message.TopicFilter;
import sluice.message.TopicTree;
import sluice.setting.Refusal;

/** Finds the subscriptions that match a topic, within a budget of memory. Safe on any thread. */
public final class SubscriptionTable {
    /** A subscription in the table, known by its identity. */
    public static final class Entry {
        private final Subscriber subscriber;
        private final long since;
        private volatile Subscription subscription;

        /** When it last had its turn in a shared subscription. */
        volatile long servedAt;

        InterestTracker.@Nullable Listed listed;

        private Entry(Subscriber subscriber, Subscription subscription, long since) {
            this.subscriber = subscriber;
            this.subscription = subscription;
            this.since = since;
        }

        public Subscriber subscriber() {
            return subscriber;
        }

        public Subscription subscription() {
            return subscription;
        }

        /** Its owner's mark of when it was made. */
        public long since() {
            return since;
        }

        /** The same filter with other options; no message is missed or doubled meanwhile. */
        public void replace(Subscription changed) {
            subscription = changed;
        }
    }

    private static final int ENTRY_BYTES = 200;
    private static final int LEVEL_BYTES = 130;

    /** What a group keeps of a consumer, or what every node is told of a shared subscription. */
    private static final int MEMBER_BYTES = 1500;

    private final TopicTree<Entry> tree = new TopicTree<>();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong size = new AtomicLong();
    private final long maxBytes;

    private final InterestTracker tracker;

    public SubscriptionTable(long maxBytes, Runnable onInterestChange) {
        this.maxBytes = maxBytes;
        tracker = new InterestTracker(onInterestChange);
    }

    /** @throws Refusal if there is no memory for another subscription */
    public void checkRoom() {
        if (bytes.get() >= maxBytes) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS,
                    "The server's memory for subscriptions is full. Give it a larger heap with -Xmx.");
        }
    }

    public Entry add(Subscriber subscriber, Subscription subscription, long since) {
        Entry entry = new Entry(subscriber, subscription, since);
        if (!subscription.isQueue()) {
            tree.add(subscription.topicFilter(), entry);
            tracker.add(entry);
        }
        bytes.addAndGet(weight(subscription));
        size.incrementAndGet();
        return entry;
    }

    public void remove(Entry entry) {
        Subscription subscription = entry.subscription;
        if (!subscription.isQueue()) {
            tree.remove(subscription.topicFilter(), entry);
            tracker.remove(entry);
        }
        bytes.addAndGet(-weight(subscription));
        size.decrementAndGet();
    }

    /** Its subscriber has connected or gone offline. */
    public void presenceChanged(Entry entry) {
        tracker.presenceChanged(entry);
    }

    public Interest interest() {
        return tracker.interest();
    }

    public List<Entry> match(String topic) {
        return tree.match(topic);
    }

    /** The subscriptions, shared or not, to exactly this filter. */
    public Stream<Entry> withFilter(TopicFilter filter) {
        // Read as a topic, a filter's text matches that filter and wider ones.
        return tree.match(filter.toString()).stream()
                .filter(entry -> entry.subscription.topicFilter().equals(filter))
                .distinct();
    }

    public long size() {
        return size.get();
    }

    private static long weight(Subscription subscription) {
        String filter = subscription.filter();
        return ENTRY_BYTES
                + (subscription.isQueue() || subscription.isShared() ? MEMBER_BYTES : 0)
                + 2L * filter.length()
                + LEVEL_BYTES * (filter.chars().filter(c -> c == '/').count() + 1);
    }
}
