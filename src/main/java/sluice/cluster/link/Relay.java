package sluice.cluster.link;

import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import sluice.cluster.membership.Member;

/** The streams by which this node's clients reach the owner of one shard: one for each client. */
final class Relay {
    /** Time for an owner that is handing over to tell its clients so. One that is frozen never would. */
    private static final long GRACE_MS = 1000;

    final Member owner;
    final ChannelGroup streams = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);

    Relay(Member owner) {
        this.owner = owner;
    }

    /** Completes once the streams that it has now are closed. */
    CompletableFuture<Void> emptied() {
        CompletableFuture<Void> emptied = new CompletableFuture<>();
        streams.newCloseFuture().addListener(closed -> emptied.complete(null));
        return emptied;
    }

    /** Its clients are disconnected, and connect again. */
    @SuppressWarnings("FutureReturnValueIgnored") // nothing waits for a close
    void close() {
        CompletableFuture.delayedExecutor(GRACE_MS, TimeUnit.MILLISECONDS, Runnable::run)
                .execute(streams::close);
    }
}
