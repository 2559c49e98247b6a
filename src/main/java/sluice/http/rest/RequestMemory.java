package sluice.http.rest;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import org.jspecify.annotations.Nullable;
import sluice.memory.Account;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryUse;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Units;

/** What one request holds of the memory budget for its work and then its reply. For the event loop only. */
public final class RequestMemory {
    private static final long MAX_WAIT_MS = 30_000;

    private final MemoryBudget budget;
    private final RoutingContext context;
    private final Promise<Void> sent = Promise.promise();
    private @Nullable Account account;
    private @Nullable MemoryUse use;

    public RequestMemory(MemoryBudget budget, RoutingContext context) {
        this.budget = budget;
        this.context = context;
    }

    /** Completes once the bytes are its own, and only then gives back what it had before. Fails if that takes too long. */
    public Future<Void> reserve(MemoryUse next, long bytes) {
        Promise<Void> room = Promise.promise();
        Context loop = context.vertx().getOrCreateContext();
        Account wanted = budget.pool(next).open(() -> loop.runOnContext(room::tryComplete), this::hangUp);
        Future<Void> taken = Future.succeededFuture();
        if (!wanted.tryTake(bytes)) {
            long timer = context.vertx().setTimer(MAX_WAIT_MS, fired -> room.tryFail(busy(next)));
            taken = room.future()
                    .onSuccess(granted -> context.vertx().cancelTimer(timer))
                    .andThen(ended -> {
                        if (ended.failed()) {
                            wanted.close();
                        } else {
                            wanted.tryTake(bytes);
                        }
                    });
        }
        return taken.andThen(ended -> {
            if (ended.succeeded()) {
                release();
                account = wanted;
                use = next;
            }
        });
    }

    public boolean holds(MemoryUse wanted) {
        return use == wanted;
    }

    void release() {
        if (account != null) {
            account.close();
            account = null;
        }
    }

    /** The reply is charged until the client has taken it. */
    public void send(Reply reply) {
        Account held =
                account != null ? account : budget.pool(MemoryUse.REPLIES).open(() -> {}, this::hangUp);
        held.setHeld(reply.bytes());
        reply.send(context.response(), held::peerMoved)
                .andThen(ended -> held.close())
                .onComplete(sent);
    }

    /** Fails if the connection ended before the whole reply was written. */
    Future<Void> sent() {
        return sent.future();
    }

    private void hangUp() {
        hangUp(context.request());
    }

    static void hangUp(HttpServerRequest request) {
        hangUp(Pipelines.vertxHandlerOf(request.connection()).channel());
    }

    /** Vert.x's own close would wait for the unwritten bytes. */
    @SuppressWarnings("FutureReturnValueIgnored") // the write under way fails, and that frees the memory
    static void hangUp(Channel channel) {
        ChannelHandlerContext first = channel.pipeline().firstContext();
        if (first != null) {
            first.close();
        }
    }

    private static Refusal busy(MemoryUse use) {
        return new Refusal(
                Refusal.Code.TOO_MANY_REQUESTS,
                "The memory for " + Fields.word(use) + " has been full for " + Units.duration(MAX_WAIT_MS)
                        + ". Try again, or give the server a larger heap.");
    }
}
