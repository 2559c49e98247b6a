package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.memory.Account;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.pacing.RecentCalls;
import sluice.queue.spec.GroupSpec;
import sluice.record.Effects;

/** A group's view of one consumer: what it holds, how much more it can take, and how it has been doing. */
final class Worker {
    /** An HTTP request that waits for messages. */
    record Pull(Consumer consumer, Account memory, int max, long deadlineMs) {}

    static final int FIRST_WINDOW = 32;

    /** Nothing is known yet of how long a message takes, and an urgent one would wait behind the whole window. */
    static final int FIRST_WINDOW_WITH_PRIORITIES = 4;

    static final int MAX_AUTO_WINDOW = 2000;
    private static final int MAX_UNWRITTEN_BYTES = 1 << 20;
    /** Enough deliveries for one write to a socket. */
    private static final int BURST = 250;

    private static final int MAX_PULL_BYTES = 4 << 20;
    private static final double LATENCY_SMOOTHING = 0.05;

    final ConsumerProfile profile;

    /** Null for a puller, each of whose requests is a consumer of its own. */
    final @Nullable Consumer consumer;

    final Deque<Pull> pulls = new ArrayDeque<>(1);
    final RecentCalls calls = new RecentCalls();
    final AutoWindow auto;
    final long sinceMs;

    @Nullable
    Lease oldest;

    private @Nullable Lease newest;
    int unsettled;

    /** How much of its window this part of the queue may fill. */
    int share = Integer.MAX_VALUE;

    /** By which the other parts know it. */
    @Nullable
    String claimName;

    long lastHeardMs;
    long heldUntilMs;
    long lastServed;
    double rank;

    /** It let a lease run out while answering nothing. */
    boolean stuck;

    /** It fails where others do not, and gets one message at a time until one succeeds. */
    boolean benched;

    /** The number of the group's call at which its last success stops being recent. */
    long vouchesUntilCall;

    long settled;
    long failed;
    double latencyMs;

    private List<Delivery> staged = new ArrayList<>();
    private final @Nullable Account ownMemory;
    private @Nullable Account grantAtStartOfRound;
    private int lastPullMax;

    /** @param ownMemory null for a puller */
    Worker(
            ConsumerProfile profile,
            @Nullable Consumer consumer,
            @Nullable Account ownMemory,
            int firstWindow,
            long nowMs) {
        this.ownMemory = ownMemory;
        this.profile = profile;
        this.consumer = consumer;
        auto = new AutoWindow(
                Math.max(firstWindow, profile.capacity()), 1, Math.min(profile.window(), MAX_AUTO_WINDOW));
        sinceMs = nowMs;
        lastHeardMs = nowMs;
    }

    int window(GroupSpec spec) {
        return Math.min(share, ownWindow(spec));
    }

    int ownWindow(GroupSpec spec) {
        if (benched || stuck) {
            return 1;
        }
        if (!profile.type().isMqtt()) {
            return profile.window();
        }
        return spec.prefetch() == GroupSpec.AUTO ? auto.window() : Math.min(spec.prefetch(), profile.window());
    }

    /** A puller may hold more than it last asked for, but that is its own doing. */
    int shownWindow(GroupSpec spec) {
        return consumer == null ? Math.min(ownWindow(spec), lastPullMax) : ownWindow(spec);
    }

    void pull(Pull pull) {
        pulls.add(pull);
        lastPullMax = pull.max() > 0 ? pull.max() : Math.max(1, lastPullMax);
    }

    /** False for a puller between its requests. */
    boolean isAsking() {
        return consumer != null || !pulls.isEmpty();
    }

    /** If its next pull only watches for messages, this tells it that there are some, and returns true. */
    boolean wakeWatcher(Effects effects) {
        if (pulls.isEmpty() || pulls.getFirst().max() > 0) {
            return false;
        }
        Consumer watcher = pulls.remove().consumer();
        effects.afterCommit(() -> watcher.deliver(List.of()));
        return true;
    }

    boolean hasRoom(GroupSpec spec, long nowMs) {
        if (nowMs < heldUntilMs || unsettled >= window(spec) || (oldest != null && oldest.solo)) {
            return false;
        }
        Account memory = memory();
        return memory != null
                && !memory.isBlocked()
                && (!profile.type().isMqtt() || memory.held() < MAX_UNWRITTEN_BYTES);
    }

    /** The account that its next delivery is charged to; null for a puller that is not asking. */
    private @Nullable Account memory() {
        return pulls.isEmpty() ? ownMemory : pulls.getFirst().memory();
    }

    boolean waitsForMemory() {
        Account memory = memory();
        return memory != null && (memory.isBlocked() || memory.isGranted());
    }

    /** Charges a delivery to it. If that fails, it has no room until the memory is there. */
    boolean reserve(Delivery delivery) {
        return requireNonNull(memory()).tryTake(delivery.memoryBytes(profile.type() == ConsumerProfile.Type.SINK));
    }

    void beginRound() {
        Account memory = memory();
        grantAtStartOfRound = memory != null && memory.isGranted() ? memory : null;
    }

    /** Gives up memory that it waited for and had no message for, as when another consumer has taken that. */
    void endRound() {
        if (grantAtStartOfRound != null && grantAtStartOfRound.isGranted()) {
            grantAtStartOfRound.withdraw();
        }
    }

    boolean isSilentPuller(long idleAfterMs, long nowMs) {
        return consumer == null && pulls.isEmpty() && nowMs - lastHeardMs >= idleAfterMs;
    }

    void stage(Delivery delivery, Effects effects) {
        staged.add(delivery);

        if (consumer == null
                && (staged.size() >= pulls.getFirst().max()
                        || pulls.getFirst().memory().held() >= MAX_PULL_BYTES)) {
            handOver(effects);
        }
    }

    boolean hasFullBurst() {
        return staged.size() >= BURST && profile.type().isMqtt();
    }

    void handOver(Effects effects) {
        if (!staged.isEmpty()) {
            List<Delivery> deliveries = staged;
            staged = new ArrayList<>();
            if (consumer == null) {
                shareDepth(deliveries.size());
            }
            Account memory = requireNonNull(memory());
            Consumer receiver = consumer != null ? consumer : pulls.remove().consumer();

            effects.afterCommit(() -> {
                memory.awaitPeer();
                receiver.deliver(deliveries);
            });
        }
    }

    /** A puller answers a batch together, so its first message takes as long as its last. */
    private void shareDepth(int batch) {
        Lease lease = newest;
        for (int left = batch; left > 0 && lease != null; left--, lease = lease.earlier) {
            lease.depth = unsettled;
        }
    }

    void heardFrom(long nowMs) {
        lastHeardMs = nowMs;
        stuck = false;
    }

    void measure(Lease lease, boolean success, long nowMs) {
        long tookMs = nowMs - lease.deliveredAtMs;
        settled++;
        failed += success ? 0 : 1;
        latencyMs += (tookMs - latencyMs) * Math.max(LATENCY_SMOOTHING, 1.0 / settled);
        auto.settled(lease.numberInWorker, success, tookMs, unsettled, nowMs);
    }

    /** In the order of delivery. */
    List<Lease> leases() {
        List<Lease> leases = new ArrayList<>(unsettled);
        for (Lease lease = oldest; lease != null; lease = lease.later) {
            leases.add(lease);
        }
        return leases;
    }

    List<Lease> overdue(long timeoutMs, long nowMs) {
        List<Lease> overdue = new ArrayList<>(0);
        for (Lease lease = oldest; lease != null && lease.restartedAtMs + timeoutMs <= nowMs; lease = lease.later) {
            if (!lease.timedOut && lease.extendedUntilMs <= nowMs) {
                overdue.add(lease);
            }
        }
        return overdue;
    }

    /** When one of its leases runs out. */
    long deadlineMs(Lease of, long timeoutMs) {
        return Math.max(runsFromMs(of) + timeoutMs, of.extendedUntilMs);
    }

    /** When a lease was delivered or, if that is later, an earlier one was last answered. */
    long runsFromMs(Lease of) {
        long fromMs = 0;
        for (Lease lease = of; lease != null; lease = lease.earlier) {
            fromMs = Math.max(fromMs, lease.restartedAtMs);
        }
        return fromMs;
    }

    void link(Lease lease) {
        lease.earlier = newest;
        if (newest == null) {
            oldest = lease;
        } else {
            newest.later = lease;
        }
        newest = lease;
        lease.depth = ++unsettled;
    }

    void unlink(Lease lease) {
        if (lease.earlier == null) {
            oldest = lease.later;
        } else {
            lease.earlier.later = lease.later;
        }
        if (lease.later == null) {
            newest = lease.earlier;
        } else {
            lease.later.earlier = lease.earlier;
            lease.later.restartedAtMs = Math.max(lease.later.restartedAtMs, lease.restartedAtMs);
        }
        unsettled--;
    }
}
