package sluice.cluster.rpc;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import sluice.engine.rpc.ShardPort;

/** The RPC links from other nodes to one shard, for as long as it is open here. */
@SuppressWarnings("FutureReturnValueIgnored") // nothing waits for a close
public final class RpcServer implements AutoCloseable {
    private static final long RETIRE_WITHIN_SECONDS = 7;

    private final ShardPort shard;
    private final Map<RpcHandler, CompletableFuture<Void>> links = new ConcurrentHashMap<>();
    private boolean closed;

    public RpcServer(ShardPort shard) {
        this.shard = shard;
    }

    public synchronized boolean isOpen() {
        return !closed;
    }

    /** On the link's event loop. */
    public synchronized void accept(Channel link) {
        if (closed) {
            link.close();
            return;
        }
        RpcHandler end = new RpcHandler(link, shard);
        links.put(end, new CompletableFuture<>());
        end.start();
        link.closeFuture().addListener(gone -> requireNonNull(links.remove(end)).complete(null));
    }

    /** Blocks until the other nodes have had their answers and closed their links, or are overdue. What they send next waits there. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        links.keySet().forEach(RpcHandler::retire);
        CompletableFuture.allOf(links.values().toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, RETIRE_WITHIN_SECONDS, TimeUnit.SECONDS)
                .join();
        links.keySet().forEach(end -> end.channel.close());
    }
}
