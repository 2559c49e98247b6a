package sluice.cluster;

import sluice.auth.LoginStatus;
import sluice.cluster.link.ClientHandler;
import sluice.engine.Engine;

/** What the server runs on a node, from when it has joined the cluster until it stops. */
public interface NodeServices extends ClientHandler, AutoCloseable {
    /** What runs once in the cluster, on the owner of the first shard: HTTP, the doctor, sources and sinks. */
    interface Lead extends AutoCloseable {
        int httpPort();

        @Override
        void close();
    }

    Engine engine();

    LoginStatus logins();

    /**
     * Applies the config file first, if the cluster has none yet.
     *
     * @throws Refusal if a shard is unavailable, so that it is worth trying again
     */
    Lead lead();

    /** Blocks until its clients have gone. It takes no more. */
    void dismissClients();

    @Override
    void close();
}
