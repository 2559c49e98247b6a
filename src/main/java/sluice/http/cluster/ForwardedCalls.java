package sluice.http.cluster;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.http.rest.ApiError;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.ReplyStream;
import sluice.http.rest.Route;
import sluice.setting.Refusal;

/** Answers, on the first shard's owner, the calls that nodes forward to it. A streamed reply goes back a part at a time. */
public final class ForwardedCalls {
    /** For a client to take one part. */
    static final long STALL_SECONDS = 60;

    /** @param exchange what to ask the next part by; 0 if this is the last */
    record Part(Reply reply, long exchange) {
        /** Nothing was done, so the call can be sent again. */
        static final Part NOT_NOW = new Part(new Reply(0, Map.of(), List.of()), 0);

        boolean isTaken() {
            return reply.status() != 0;
        }

        boolean isLast() {
            return exchange == 0;
        }
    }

    /** @param route its method and its first path */
    record Begin(String route, Call.Input input) implements ShardRequest<Part> {
        @Override
        public CompletableFuture<Part> handle(LocalShard first) {
            ForwardedCalls calls = first.controller().shards().provided(ForwardedCalls.class);
            return calls == null ? CompletableFuture.completedFuture(Part.NOT_NOW) : calls.begin(this);
        }
    }

    /** @param wanted false if the client has gone */
    record Next(long exchange, boolean wanted) implements ShardRequest<Part> {
        @Override
        public CompletableFuture<Part> handle(LocalShard first) {
            ForwardedCalls calls = first.controller().shards().provided(ForwardedCalls.class);
            Exchange found = calls == null ? null : calls.underWay.get(exchange);
            if (found == null) {
                throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "The reply was cut short.");
            }
            return found.next(wanted);
        }
    }

    private static final class Exchange implements ReplyStream {
        /** Random, so that the next owner takes it for none of its own. */
        final long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);

        final CompletableFuture<Void> ended = new CompletableFuture<>();
        volatile CompletableFuture<Part> asked = new CompletableFuture<>();
        private volatile CompletableFuture<Void> taken = new CompletableFuture<>();
        private volatile boolean begun;
        private volatile boolean closed;

        CompletableFuture<Part> next(boolean wanted) {
            CompletableFuture<Part> part = new CompletableFuture<>();
            asked = part;
            closed = !wanted;
            if (ended.isDone() || !wanted) {
                part.complete(Part.NOT_NOW);
                taken.completeExceptionally(new IOException("The client has gone."));
            } else {
                taken.complete(null);
            }
            return part;
        }

        @Override
        public CompletableFuture<Void> write(String contentType, Buffer chunk) {
            CompletableFuture<Void> next = new CompletableFuture<>();
            taken = next;
            begun = true;
            asked.complete(new Part(reply(contentType, chunk), id));
            return next;
        }

        @Override
        public Future<Reply> end(String contentType, Buffer last) {
            return Future.succeededFuture(reply(contentType, last));
        }

        private static Reply reply(String contentType, Buffer chunk) {
            return new Reply(200, Map.of("Content-Type", contentType), chunk.getBytes());
        }

        /** The error that follows tells the other node. */
        @Override
        public void abort() {}

        @Override
        public boolean hasBegun() {
            return begun;
        }

        @Override
        public boolean isClosed() {
            return closed;
        }

        void finish(Reply reply) {
            ended.complete(null);
            asked.complete(new Part(reply, 0));
        }
    }

    private final Map<String, Route.Action> actions = new ConcurrentHashMap<>();
    private final Map<Long, Exchange> underWay = new ConcurrentHashMap<>();
    private final BooleanSupplier leading;
    private volatile @Nullable Context loop;

    /** @param leading whether what runs once in the cluster runs here now */
    public ForwardedCalls(BooleanSupplier leading) {
        this.leading = leading;
    }

    void add(String route, Route.Action action) {
        actions.put(route, action);
    }

    /** From here on it takes calls, and runs them on that event loop. */
    public void start(Shards shards, Context onLoop) {
        loop = onLoop;
        shards.provide(ForwardedCalls.class, this);
    }

    private CompletableFuture<Part> begin(Begin begin) {
        Route.Action action = actions.get(begin.route());
        if (action == null) {
            throw new Refusal(
                    Refusal.Code.SERVICE_UNAVAILABLE,
                    "The owner of shard 0 has no route " + begin.route() + ". Finish upgrading the cluster.");
        }
        Exchange exchange = new Exchange();
        CompletableFuture<Part> first = exchange.asked;
        // Before the check, so that finish() cannot miss a call that has passed it.
        underWay.put(exchange.id, exchange);
        if (!leading.getAsBoolean()) {
            end(exchange, Part.NOT_NOW.reply());
            return first;
        }
        Context context = requireNonNull(loop);
        context.runOnContext(now -> Future.succeededFuture()
                .compose(start -> action.run(new Call(begin.input(), context, exchange)))
                .otherwise(failure -> ApiError.of(failure).reply())
                .onSuccess(reply -> end(exchange, reply)));
        return first;
    }

    private void end(Exchange exchange, Reply reply) {
        underWay.remove(exchange.id);
        exchange.finish(reply);
    }

    /** For a node that has ceased to lead. Blocks until the calls under way are answered, and refuses those that are late. */
    public void finish(Duration grace) {
        CompletableFuture.allOf(
                        underWay.values().stream().map(each -> each.ended).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, grace.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        Reply moved = ApiError.of(new Refusal(
                        Refusal.Code.SERVICE_UNAVAILABLE, "Shard 0 moved to another node before the call had ended."))
                .reply();
        underWay.values().forEach(late -> end(late, moved));
    }
}
