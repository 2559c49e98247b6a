package sluice.cluster.link;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** What serves MQTT clients on a node. Every method is called on an event loop. */
public interface ClientHandler {
    /**
     * A client at one of this node's own listeners, from which nothing has been read.
     *
     * @param findRelay given the client's shard, gives what relays the socket to its owner; or nothing, if that is this node
     */
    void acceptMqtt(
            String listener, Channel channel, IntFunction<CompletableFuture<Optional<Consumer<ByteBuf>>>> findRelay);

    /** A client at another node's listener. */
    void acceptRelayed(String listener, Channel link, InetSocketAddress client);

    /** Reads the users, access rules and certificates again. */
    CompletableFuture<?> reload(boolean onlyCheck);
}
