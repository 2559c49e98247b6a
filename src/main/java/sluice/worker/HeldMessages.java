package sluice.worker;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import sluice.worker.ServerLink.Claim;

/** The messages that a worker has received and not settled, whether they wait or a handler has them. Safe on any thread. */
final class HeldMessages {
    /** One message. It has several claims if it was delivered again while a handler still had it. */
    static final class Held {
        final SluiceMessage message;
        private final List<Claim> claims = new ArrayList<>(1);
        private long sinceNs = System.nanoTime();
        private @Nullable Thread handler;
        private volatile boolean timedOut;

        private Held(SluiceMessage message) {
            this.message = message;
        }

        boolean timedOut() {
            return timedOut;
        }
    }

    private final int concurrency;
    private final int batchSize;
    private final long lingerNs;
    private final long timeoutNs;

    private final Lock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Map<String, Held> byId = new LinkedHashMap<>();
    private final Deque<Held> waiting = new ArrayDeque<>();
    /** Retries stay out of batches, so that a bad message cannot use up the attempts of good ones. */
    private final Deque<Held> waitingAlone = new ArrayDeque<>();

    private boolean stopped;

    HeldMessages(int concurrency, int batchSize, Duration linger, Duration timeout) {
        this.concurrency = concurrency;
        this.batchSize = batchSize;
        lingerNs = TimeUnit.NANOSECONDS.convert(linger);
        timeoutNs = TimeUnit.NANOSECONDS.convert(timeout);
    }

    /**
     * After a reconnect the server sends again what a handler is still working on. That work then settles the new delivery.
     * Run twice, the message could finish first in the second handler, and let the next of its key overtake the first.
     */
    void add(List<Claim> claims) {
        lock.lock();
        try {
            for (Claim claim : claims) {
                Held held = byId.get(claim.message.id());
                if (held == null) {
                    held = new Held(claim.message);
                    byId.put(claim.message.id(), held);
                    (batchSize > 1 && claim.message.attempt() > 1 ? waitingAlone : waiting).add(held);
                }
                held.claims.add(claim);
            }
            changed.signal();
        } finally {
            lock.unlock();
        }
    }

    /** The connection has ended, so the server has taken everything back. */
    void connectionEnded() {
        lock.lock();
        try {
            waiting.clear();
            waitingAlone.clear();
            byId.values().removeIf(held -> held.handler == null);
            byId.values().forEach(held -> held.claims.clear());
        } finally {
            lock.unlock();
        }
    }

    /** Waits for the calling thread's next batch. It is empty once the worker is stopping. */
    List<Held> take() {
        lock.lock();
        try {
            while (!stopped) {
                long waitNs = waiting.isEmpty()
                        ? Long.MAX_VALUE
                        : lingerNs - (System.nanoTime() - waiting.getFirst().sinceNs);
                if (!waitingAlone.isEmpty()) {
                    return begin(waitingAlone, 1);
                } else if (waiting.size() >= batchSize || waitNs <= 0) {
                    return begin(waiting, Math.min(batchSize, waiting.size()));
                }
                try {
                    changed.awaitNanos(waitNs);
                } catch (InterruptedException e) {
                    // It was meant for the handler that ran last.
                }
            }
            return List.of();
        } finally {
            lock.unlock();
        }
    }

    private List<Held> begin(Deque<Held> from, int count) {
        Thread.interrupted();
        List<Held> batch = new ArrayList<>(count);
        long nowNs = System.nanoTime();
        while (batch.size() < count) {
            Held held = from.remove();
            held.handler = Thread.currentThread();
            held.sinceNs = nowNs;
            batch.add(held);
        }
        if (!waiting.isEmpty() || !waitingAlone.isEmpty()) {
            changed.signal(); // each thread that finds more than its own wakes the next
        }
        return batch;
    }

    void settle(Held held, SluiceOutcome outcome, String reason) {
        boolean moreToCome;
        lock.lock();
        try {
            byId.remove(held.message.id());
            moreToCome = !waiting.isEmpty();
        } finally {
            lock.unlock();
        }
        held.claims.forEach(claim -> claim.settle(outcome, reason, moreToCome));
    }

    /**
     * Renews leases, and interrupts handlers that are past the timeout. One that ignores this loses its lease, and if all
     * do, so do the messages that wait for them.
     */
    void tick() {
        lock.lock();
        try {
            long nowNs = System.nanoTime();
            Set<Thread> overdue = new HashSet<>();
            for (Held held : byId.values()) {
                if (held.handler != null && nowNs - held.sinceNs >= timeoutNs) {
                    boolean interrupts = overdue.add(held.handler) && !held.timedOut;
                    held.timedOut = true;
                    if (interrupts) {
                        held.handler.interrupt();
                    }
                }
            }
            for (Held held : byId.values()) {
                if (!held.timedOut && overdue.size() < concurrency) {
                    held.claims.forEach(claim -> claim.renewIfDue(nowNs));
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** No handler gets another message. */
    void stop() {
        lock.lock();
        try {
            stopped = true;
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }
}
