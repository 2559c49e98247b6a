package sluice.http.cluster;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import sluice.engine.rpc.MetadataPublisher;
import sluice.engine.rpc.Shards;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** Adapts routes to a node of a cluster. On a single server it leaves them as they are. */
public final class ClusterRoutes {
    /** Longer than a takeover. */
    private static final long WAIT_FOR_OWNER_NS = TimeUnit.SECONDS.toNanos(15);

    private static final long RETRY_MS = 50;

    private final Shards shards;
    private final ForwardedCalls forwarded;

    public ClusterRoutes(Shards shards, ForwardedCalls forwarded) {
        this.shards = shards;
        this.forwarded = forwarded;
    }

    /** A read whose shard was lost under it is run once more, and so waits for the next owner as a later one would. */
    public Route repeatingReads(Route route) {
        return !shards.isClustered() || !route.method().equals(HttpMethod.GET)
                ? route
                : route.doing(call -> route.action()
                        .run(call)
                        .recover(failure -> Refusal.isFor(Problem.LINK_BROKEN, failure) && !call.hasBegunReply()
                                ? route.action().run(call)
                                : Future.failedFuture(failure)));
    }

    /** For a route that looks queues up in the catalog, and that the node which is asked answers itself. */
    public Route onAnyNode(Route route) {
        return !shards.isClustered()
                ? route
                : route.doing(call -> {
                    CompletableFuture<Void> current = MetadataPublisher.refreshCatalog(shards);
                    return current.isDone()
                            ? route.action().run(call)
                            : call.await(current).compose(now -> route.action().run(call));
                });
    }

    /** For a route that needs what runs once in the cluster. The node that is asked checks the key and reads the body. */
    public Route onFirstShardsOwner(Route route) {
        if (!shards.isClustered()) {
            return route;
        }
        String name = route.method() + " " + route.paths().get(0);
        forwarded.add(name, route.action());
        boolean repeatable = route.method().equals(HttpMethod.GET);
        return route.doing(call -> call.keepAlive(
                        call.await(ask(new ForwardedCalls.Begin(name, call.input()), repeatable, System.nanoTime())))
                .compose(first -> first.isLast() ? Future.succeededFuture(first.reply()) : stream(call, first)));
    }

    /** Asks again while the owner has yet to take calls or has ceased to, and a call that changes nothing also if it was lost. */
    private CompletableFuture<ForwardedCalls.Part> ask(ForwardedCalls.Begin begin, boolean repeatable, long sinceNs) {
        return shards.send(Shards.FIRST, begin)
                .exceptionallyCompose(failure -> repeatable && System.nanoTime() - sinceNs < WAIT_FOR_OWNER_NS
                        ? CompletableFuture.completedFuture(ForwardedCalls.Part.NOT_NOW)
                        : CompletableFuture.failedFuture(failure))
                .thenCompose(part -> {
                    if (part.isTaken()) {
                        return CompletableFuture.completedFuture(part);
                    }
                    if (System.nanoTime() - sinceNs >= WAIT_FOR_OWNER_NS) {
                        throw new Refusal(
                                Refusal.Code.SERVICE_UNAVAILABLE,
                                "The owner of shard 0 takes no calls yet. See: sluice cluster");
                    }
                    CompletableFuture<Void> paused = new CompletableFuture<>();
                    shards.scheduler().schedule(() -> paused.complete(null), RETRY_MS);
                    return paused.thenCompose(again -> ask(begin, repeatable, sinceNs));
                });
    }

    private Future<Reply> stream(Call call, ForwardedCalls.Part first) {
        Promise<Reply> ended = Promise.promise();
        passOn(call, first, ended);
        return ended.future().onFailure(failure -> call.stream().abort());
    }

    /** The next part is asked for only once the client has taken this one. */
    private void passOn(Call call, ForwardedCalls.Part part, Promise<Reply> ended) {
        Buffer chunk = Buffer.buffer();
        part.reply().body().forEach(chunk::appendBytes);
        String type = part.reply().headers().getOrDefault("Content-Type", "");
        if (part.reply().status() != 200) {
            ended.fail(new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "The reply was cut short."));
        } else if (part.isLast()) {
            call.stream().end(type, chunk).onComplete(ended);
        } else {
            call.await(call.stream().write(type, chunk).orTimeout(ForwardedCalls.STALL_SECONDS, TimeUnit.SECONDS))
                    .transform(taken -> call.await(
                            shards.send(Shards.FIRST, new ForwardedCalls.Next(part.exchange(), taken.succeeded()))))
                    .onComplete(next -> passOn(call, next, ended), ended::fail);
        }
    }
}
