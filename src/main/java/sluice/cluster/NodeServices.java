package sluice.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import sluice.cluster.link.ClientHandler;
import sluice.engine.Engine;

/** What the server runs on a node, from when it has joined the cluster until it stops. */
public interface NodeServices extends ClientHandler, AutoCloseable {
    /** What runs once in the cluster, on the owner of the first shard: the doctor, alerts and reloads. */
    interface Lead extends AutoCloseable {

        @Override
        void close();
    }

    Engine engine();

    /** What the other nodes are told of its logins, sources and sinks. */
    JsonNode status();

    /**
     * Applies the config file first, if the cluster has none yet.
     *
     * @throws Refusal if a shard is unavailable, so that it is worth trying again
     */
    Lead lead();

    /** Blocks until its clients, sources and sinks have gone. It takes no more. */
    void dismissClients();

    @Override
    void close();
}
