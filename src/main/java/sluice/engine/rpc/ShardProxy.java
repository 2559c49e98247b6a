package sluice.engine.rpc;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.engine.runtime.Scheduler;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** Where one shard is at present. While it has no owner, what is sent to it waits, in order. Safe on any thread. */
public final class ShardProxy implements ShardPort {
    /** @param reply null for a notice */
    private record Held(
            Consumer<ShardPort> sending, @Nullable CompletableFuture<?> reply, long sinceNs) {}

    /** Longer than a takeover. */
    private static final long HOLD_NS = TimeUnit.SECONDS.toNanos(15);

    private static final int MAX_HELD = 200_000;
    private static final long EXPIRY_CHECK_MS = 250;

    private final int shard;
    private final Scheduler scheduler;
    private final Runnable onOwnerLost;
    private final Deque<Held> held = new ArrayDeque<>();
    private volatile @Nullable LocalShard local;
    private @Nullable ShardPort remote;
    /** Null until all that was held has gone ahead. */
    private volatile @Nullable ShardPort direct;

    /** While a change of owner is being reported, nothing goes to the new one. */
    private int changes;

    private final AtomicLong losses = new AtomicLong();
    private long ownerlessSinceNs;
    private boolean releasing;
    private boolean expiring;
    private boolean closed;

    ShardProxy(int shard, Scheduler scheduler, Runnable onOwnerLost) {
        this.scheduler = scheduler;
        this.onOwnerLost = onOwnerLost;
        this.shard = shard;
        ownerlessSinceNs = scheduler.nanoTime();
    }

    @Nullable
    LocalShard local() {
        return local;
    }

    /** Whether the shard is here, or this node has a link to its owner. */
    public synchronized boolean hasOwner() {
        return owner() != null;
    }

    /** How many times the way to the shard has been lost or replaced. */
    long losses() {
        return losses.get();
    }

    public void setLocal(@Nullable LocalShard port) {
        change(() -> local = port);
    }

    /** Counts only while the shard is not here. */
    public void setRemote(@Nullable ShardPort port) {
        change(() -> remote = port);
    }

    @SuppressWarnings("ReferenceEquality") // a port stands for one owner's time with the shard
    private void change(Runnable edit) {
        boolean lost;
        synchronized (this) {
            ShardPort before = owner();
            edit.run();
            lost = before != null && before != owner();
            losses.addAndGet(lost ? 1 : 0);
            ownerlessSinceNs = lost ? scheduler.nanoTime() : ownerlessSinceNs;
            direct = null;
            changes++;
        }
        if (lost) {
            onOwnerLost.run();
        }
        synchronized (this) {
            changes--;
        }
        release();
    }

    private @Nullable ShardPort owner() {
        return local != null ? local : remote;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes end in the reply
    public <R> CompletableFuture<R> send(ShardRequest<R> request) {
        ShardPort port = direct;
        if (port != null) {
            return port.send(request);
        }
        CompletableFuture<R> reply = new CompletableFuture<>();
        hold(
                found -> found.send(request).thenApply(reply::complete).exceptionally(reply::completeExceptionally),
                reply);
        return reply;
    }

    /** Refuses once it has waited that long, and at once if the shard has had no owner for that long. */
    <R> CompletableFuture<R> sendWithin(long ms, ShardRequest<R> request) {
        if (ownerlessMs() >= ms) {
            return CompletableFuture.failedFuture(unavailable());
        }
        CompletableFuture<R> reply = send(request);
        return scheduler.within(ms, reply).thenCompose(inTime -> {
            if (reply.isDone()) {
                return reply;
            }
            throw ownerlessMs() > 0
                    ? unavailable()
                    : new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, Problem.SHARD_SILENT.with(shard, ms / 1000));
        });
    }

    private synchronized long ownerlessMs() {
        return owner() != null ? 0 : TimeUnit.NANOSECONDS.toMillis(scheduler.nanoTime() - ownerlessSinceNs);
    }

    @Override
    public void tell(ShardNotice notice) {
        ShardPort port = direct;
        if (port != null) {
            port.tell(notice);
        } else {
            hold(found -> found.tell(notice), null);
        }
    }

    private void hold(Consumer<ShardPort> sending, @Nullable CompletableFuture<?> reply) {
        ShardPort port;
        synchronized (this) {
            port = direct;
            if (port == null && !closed && held.size() < MAX_HELD) {
                held.add(new Held(sending, reply, scheduler.nanoTime()));
                expireLater();
                return;
            }
        }
        if (port != null) {
            sending.accept(port);
        } else if (reply != null) {
            reply.completeExceptionally(unavailable());
        }
    }

    /** Sends outside the lock, since an answer may come at once and lead to another proxy. */
    private void release() {
        synchronized (this) {
            if (releasing) {
                return;
            }
            releasing = true;
        }
        while (true) {
            ShardPort port;
            Held next;
            synchronized (this) {
                port = changes > 0 ? null : owner();
                if (port == null || held.isEmpty()) {
                    direct = port;
                    releasing = false;
                    return;
                }
                next = held.remove();
            }
            next.sending().accept(port);
        }
    }

    private synchronized void expireLater() {
        if (!expiring && !held.isEmpty()) {
            expiring = true;
            scheduler.schedule(this::expire, EXPIRY_CHECK_MS);
        }
    }

    private void expire() {
        List<Held> expired = new ArrayList<>();
        synchronized (this) {
            while (!held.isEmpty()
                    && (closed || scheduler.nanoTime() - held.element().sinceNs() > HOLD_NS)) {
                expired.add(held.remove());
            }
            expiring = false;
            expireLater();
        }
        Refusal why = unavailable();
        expired.stream().map(Held::reply).filter(Objects::nonNull).forEach(reply -> reply.completeExceptionally(why));
    }

    private synchronized Refusal unavailable() {
        return closed
                ? Refusal.stopping()
                : new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, Problem.SHARD_WITHOUT_OWNER.with(shard));
    }

    /** Nothing waits from now on. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        expire();
    }
}
