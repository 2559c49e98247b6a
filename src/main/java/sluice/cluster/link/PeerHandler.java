package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What a node does with the clients and nodes that connect to it. Every method is called on an event loop. */
public interface PeerHandler {
    /**
     * A client at one of this node's own listeners, from which nothing has been read.
     *
     * @param findRelay given the client's shard, gives what relays the socket to its owner; or nothing, if that is this node
     */
    void acceptMqtt(
            String listener, Channel channel, IntFunction<CompletableFuture<Optional<Consumer<ByteBuf>>>> findRelay);

    /** A client at another node's listener. */
    void acceptRelayed(String listener, Channel link, InetSocketAddress client);

    boolean servesClientsOf(int shard);

    /** On loopback, where it learns each client's address from a PROXY protocol header. Empty unless this node leads. */
    OptionalInt httpPort();

    /** What takes another node's link to a shard; null unless that is open here. */
    @Nullable
    Consumer<Channel> rpcAcceptor(int shard);

    JsonNode status();

    /** Reads the users, access rules and certificates again. */
    CompletableFuture<?> reload(boolean onlyCheck);
}
