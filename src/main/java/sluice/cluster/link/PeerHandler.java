package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.channel.Channel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a node does with the clients and nodes that connect to it. Every method is called on an event loop. */
public interface PeerHandler {
    ClientHandler clients();

    boolean servesClientsOf(int shard);

    /** @param draining whether this node is to hand its shards over, and take none */
    void drain(boolean draining);

    /** What takes another node's link to a shard; null unless that is open here. */
    @Nullable
    Consumer<Channel> rpcAcceptor(int shard);

    JsonNode status();
}
