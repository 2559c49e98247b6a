package sluice.cluster;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import sluice.engine.Engine;

/** What the server runs on a node, from when it has joined the cluster until it stops. */
public interface NodeServices extends AutoCloseable {
    /** What runs once in the cluster, on the owner of the first shard: HTTP, the doctor, sources and sinks. */
    interface Lead extends AutoCloseable {
        int httpPort();

        @Override
        void close();
    }

    Engine engine();

    /** As {@link Service#acceptMqtt}. */
    void acceptMqtt(
            String listener,
            Channel channel,
            IntFunction<CompletableFuture<Optional<Consumer<ByteBuf>>>> sessionRouter);

    void acceptRelayed(String listener, Channel link, InetSocketAddress client);

    /**
     * Applies the config file first.
     *
     * @throws Refusal if a shard is unavailable, so that it is worth trying again
     */
    Lead lead();

    CompletableFuture<?> reload(boolean onlyCheck);

    /** Blocks until its clients have gone. It takes no more. */
    void dismissClients();

    @Override
    void close();
}
