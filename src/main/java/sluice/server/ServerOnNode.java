package sluice.server;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import sluice.auth.Update;
import sluice.cluster.NodeServices;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.setting.Refusal;

/** The server's parts, as a node of a cluster starts and stops them. */
final class ServerOnNode implements NodeServices {
    private final Services.Context context;
    private final Supplier<Settings> inForce;
    private final Broker broker;
    private final Services services;
    private boolean stopping;

    ServerOnNode(Supplier<Settings> inForce, Broker broker, Services services) {
        context = services.context;
        this.inForce = inForce;
        this.broker = broker;
        this.services = services;
    }

    @Override
    public Engine engine() {
        return broker.engine;
    }

    @Override
    public void acceptMqtt(String listener, Channel channel, RelayFinder relays) {
        broker.mqtt.accept(listener, channel, relays::find);
    }

    @Override
    public JsonNode status() {
        return services.status().toJson();
    }

    @Override
    public Runnable acceptRelayed(String listener, Channel link, InetSocketAddress client) {
        return broker.mqtt.acceptRelayed(listener, link, client);
    }

    /** It uses the settings of the node's start or last reload, since the file may be half edited by now. */
    @Override
    public synchronized Lead lead() {
        if (stopping) {
            throw Refusal.stopping();
        }
        Settings settings = inForce.get();
        try {
            broker.engine.declareIfFirst(settings.declarations()).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Refusal refusal) {
                throw refusal.code() == Refusal.Code.BAD_REQUEST
                        ? context.tree().locate(refusal)
                        : refusal;
            }
            throw e;
        }
        return services.lead(settings);
    }

    @Override
    public CompletableFuture<?> reload(boolean onlyCheck) {
        return CompletableFuture.runAsync(
                () -> {
                    ConfigTree tree = context.tree().readAgain();
                    Settings settings = Settings.read(tree, context.directory().path());
                    Update update = Server.locating(tree, () -> services.prepare(settings));
                    if (!onlyCheck) {
                        update.apply();
                    }
                },
                task -> new Thread(task, "reload").start());
    }

    /** It waits for a start of the lead, which needs every shard and so would hang once this node had closed its others. */
    @Override
    public synchronized void dismissClients() {
        stopping = true;
        services.close();
        broker.mqtt.close();
    }

    @Override
    public void close() {
        services.close();
        broker.close();
    }
}
