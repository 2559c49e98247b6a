package sluice.engine.publish;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.state.PublishResult;
import sluice.memory.Account;
import sluice.memory.MemoryPool;
import sluice.message.Message;
import sluice.setting.Text;

/**
 * On a node of a cluster, the publishes that belong to no session: those of HTTP and of sources. Routing needs a home, a
 * shard whose owner hears of every queue and subscriber. That is one of this node's, or else one of another node, to
 * which the messages are forwarded. Safe on any thread.
 */
final class SessionlessPublishes {
    private record Batch(List<Message> messages, @Nullable Resend resend) implements ShardRequest<List<PublishResult>> {
        @Override
        public CompletableFuture<List<PublishResult>> handle(LocalShard shard) {
            return requireNonNull(shard.controller().shards().provided(SessionlessPublishes.class))
                    .accept(this, shard);
        }
    }

    private final Shards shards;
    private final Publisher publisher;
    private final MemoryPool memory;

    /** Batches that wait for those under way, which went by another home and could be overtaken. */
    private final Deque<Runnable> waiting = new ArrayDeque<>();

    private int home;
    private boolean homeIsHere;
    private int underWay;
    private CompletableFuture<?> accepted = CompletableFuture.completedFuture(null);

    SessionlessPublishes(Shards shards, Publisher publisher, MemoryPool memory) {
        this.shards = shards;
        this.publisher = publisher;
        this.memory = memory;
        home = shards.count() - 1;
        shards.provide(SessionlessPublishes.class, this);
    }

    /** As {@link Publisher#publish(List, Resend)}. */
    @SuppressWarnings("FutureReturnValueIgnored") // the callback completes the results
    synchronized CompletableFuture<List<PublishResult>> publish(List<Message> messages, @Nullable Resend resend) {
        Batch batch = new Batch(messages, resend);
        if (waiting.isEmpty() && (underWay == 0 || homeWillDo())) {
            return send(batch);
        }
        Account held = charge(batch);
        CompletableFuture<List<PublishResult>> results = new CompletableFuture<>();
        waiting.add(() -> {
            held.close();
            send(batch).thenAccept(results::complete);
        });
        return results;
    }

    private boolean homeWillDo() {
        return homeIsHere ? isServedHere(home) : shards.proxy(home).hasOwner() && !shards.servesAny();
    }

    private boolean isServedHere(int shard) {
        LocalShard local = shards.find(shard);
        return local != null && local.clients().isOpen();
    }

    private CompletableFuture<List<PublishResult>> send(Batch batch) {
        if (!homeWillDo()) {
            Optional<Integer> own =
                    shards.numbers().stream().filter(this::isServedHere).findFirst();
            homeIsHere = own.isPresent();
            home = own.or(() -> shards.numbers().stream()
                            .filter(shard -> shards.proxy(shard).hasOwner())
                            .max(Integer::compare))
                    .orElse(home);
        }
        underWay++;
        LocalShard local = homeIsHere ? shards.find(home) : null;
        return (local == null ? forward(batch) : route(batch, local)).whenComplete((results, failure) -> ended());
    }

    private synchronized void ended() {
        if (--underWay == 0 && !waiting.isEmpty()) {
            underWay++; // one that ends at once must not begin this loop again
            while (!waiting.isEmpty()) {
                waiting.remove().run();
            }
            underWay--;
        }
    }

    private CompletableFuture<List<PublishResult>> route(Batch batch, LocalShard local) {
        return publisher.channelAt(local).publish(batch.messages(), batch.resend());
    }

    private CompletableFuture<List<PublishResult>> forward(Batch batch) {
        Account held = charge(batch);
        return shards.send(home, batch).handle((results, failure) -> {
            held.close();
            return failure == null
                    ? results
                    : Collections.nCopies(
                            batch.messages().size(),
                            PublishResult.failed(PublishResult.Cause.UNKNOWN, Text.deepestCause(failure)));
        });
    }

    private Account charge(Batch batch) {
        Account account = memory.open();
        account.take(batch.messages().stream().mapToLong(Message::memoryBytes).sum());
        return account;
    }

    /** Forwarded batches wait, in order, until a new owner has fetched the metadata. */
    @SuppressWarnings("FutureReturnValueIgnored") // the next batch waits only until this one has begun
    private synchronized CompletableFuture<List<PublishResult>> accept(Batch batch, LocalShard local) {
        CompletableFuture<CompletableFuture<List<PublishResult>>> begun =
                accepted.thenCompose(before -> local.clients().opened()).thenApply(opened -> route(batch, local));
        accepted = begun.handle((results, failure) -> null);
        return begun.thenCompose(results -> results);
    }
}
