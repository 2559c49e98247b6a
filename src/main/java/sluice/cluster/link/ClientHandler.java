package sluice.cluster.link;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What serves MQTT clients on a node. Every method is called on an event loop. */
public interface ClientHandler {
    interface RelayFinder {
        /**
         * Gives what relays the socket to the owner of the client's shard; or nothing, if that is this node.
         *
         * @param client its own address, which behind a proxy is not that of the socket
         */
        CompletableFuture<Optional<Consumer<ByteBuf>>> find(int shard, InetSocketAddress client);
    }

    /**
     * A client at one of this node's own listeners, from which nothing has been read.
     */
    void acceptMqtt(String listener, Channel channel, RelayFinder findRelay);

    /** A client at another node's listener. Gives what disconnects it, once its publishes are answered. */
    Runnable acceptRelayed(String listener, Channel link, InetSocketAddress client);

    /** Reads the users, access rules and certificates again. */
    CompletableFuture<?> reload(boolean onlyCheck);
}
