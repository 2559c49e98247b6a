package sluice.mqtt.connection;

import io.netty.buffer.ByteBuf;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** On a node of a cluster, takes a client to the node that has its session. */
public interface SessionRouter {
    /**
     * Called, and completes, on the socket's event loop.
     *
     * @param client its own address, which behind a proxy is not that of the socket
     * @return what takes the socket over, given the bytes read so far; or empty once this node serves the shard. It
     *     fails with a {@link Refusal} if no node does in time
     */
    CompletableFuture<Optional<Consumer<ByteBuf>>> toShard(int shard, InetSocketAddress client);
}
