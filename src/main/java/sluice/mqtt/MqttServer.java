package sluice.mqtt;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.auth.Authenticator;
import sluice.auth.ServerTls;
import sluice.auth.Update;
import sluice.engine.Engine;
import sluice.engine.state.Disconnect;
import sluice.mqtt.connection.BrokerContext;
import sluice.mqtt.connection.Connection;
import sluice.mqtt.connection.ListenerInfo;
import sluice.mqtt.connection.PeerCertificate;
import sluice.mqtt.connection.SessionRouter;
import sluice.setting.Fields;
import sluice.setting.Refusal;

/** The running MQTT listeners and their connections. Close it before the engine. */
public final class MqttServer implements AutoCloseable {
    private record Listener(Transport transport, ListenerInfo listenerInfo, boolean proxyProtocol) {}

    private static final long STOP_WITHIN_MS = 5000;

    private final BrokerContext broker;
    private final EventLoopGroup loops;
    private final int maxSockets;
    private final Map<String, Listener> listeners = new HashMap<>();
    private final Map<String, Channel> bound = new HashMap<>();
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final AtomicInteger sockets = new AtomicInteger();

    private volatile boolean closed;

    private MqttServer(BrokerContext broker, int maxSockets) {
        this.broker = broker;
        this.maxSockets = maxSockets;
        // The other half of the cores is for the shard and its journal.
        loops = new MultiThreadIoEventLoopGroup(
                Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
                new DefaultThreadFactory("sluice-mqtt"),
                Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    }

    /** @throws Refusal if a listener is unsafe, has a bad certificate or cannot have its address */
    public static MqttServer start(MqttSettings settings, Engine engine, Authenticator authenticator) {
        return start(settings, engine, authenticator, settings.listeners());
    }

    /** For a node of a cluster, which has the sockets itself and passes each to {@link #accept}. */
    public static MqttServer startUnbound(MqttSettings settings, Engine engine, Authenticator authenticator) {
        return start(settings, engine, authenticator, List.of());
    }

    static MqttServer start(
            MqttSettings settings, Engine engine, Authenticator authenticator, List<ListenerSettings> toBind) {
        settings.checkListeners(authenticator);
        MqttServer server =
                new MqttServer(BrokerContext.of(engine, authenticator, settings.limits()), settings.maxSockets());
        try {
            settings.listeners().forEach(server::prepare);
            toBind.forEach(server::bind);
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
        authenticator.onReload(() -> {
            server.connections.forEach(Connection::recheckAccess);
            engine.consumers().recheck().join();
        });
        return server;
    }

    /** @param listener such as {@code tcp.default} */
    public int port(String listener) {
        return ((InetSocketAddress)
                        requireNonNull(bound.get(listener), listener).localAddress())
                .getPort();
    }

    private void prepare(ListenerSettings listener) {
        ListenerInfo listenerInfo = new ListenerInfo(
                Fields.word(listener.type()) + ":" + listener.name(),
                listener.isLoopback(),
                listener.type() == ListenerSettings.Type.TCP,
                listener.messagesRate(),
                listener.bytesRate());
        listeners.put(
                listener.id(),
                new Listener(
                        new Transport(
                                listener,
                                broker.limits().maxPacketBytes(),
                                () -> broker.authenticator().admitsAnonymous(listener.isLoopback()),
                                broker.log()),
                        listenerInfo,
                        listener.proxyProtocol()));
    }

    /**
     * Reads the TLS files of those listeners that are running.
     *
     * @throws Refusal if one cannot be used
     */
    public Update prepareTls(MqttSettings settings) {
        Update all = Update.of(() -> {});
        for (ListenerSettings wanted : settings.listeners()) {
            Listener running = listeners.get(wanted.id());
            if (running != null && wanted.tls() != null) {
                all = all.and(running.transport().prepareTls(wanted.tls()));
            }
        }
        return all;
    }

    public Stream<ServerTls.Validity> certificates() {
        return listeners.values().stream()
                .flatMap(listener -> listener.transport().certificate());
    }

    private void bind(ListenerSettings listener) {
        ChannelFuture binding = new ServerBootstrap()
                .group(loops)
                .channel(Epoll.isAvailable() ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(listener.newAcceptThrottle())
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        acceptIfRoom(listener.id(), channel);
                    }
                })
                .bind(listener.bind())
                .awaitUninterruptibly();
        if (!binding.isSuccess()) {
            throw Refusal.badField(
                    "listeners." + listener.id() + ".bind",
                    "cannot listen on " + listener.url(listener.bind().getPort()) + ": "
                            + binding.cause().getMessage()
                            + ". Stop whatever has that port, or choose another address.");
        }
        bound.put(listener.id(), binding.channel());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // these only keep count
    private void acceptIfRoom(String listenerId, Channel channel) {
        channel.closeFuture().addListener(gone -> sockets.decrementAndGet());
        if (sockets.incrementAndGet() > maxSockets) {
            broker.log().warn("mqtt_too_many_sockets", () -> "A socket was closed unread. Raise mqtt.max_connections.");
            channel.close();
        } else {
            accept(listenerId, channel, null);
        }
    }

    /** Serves a client's socket, from which nothing has been read. Called on its event loop. */
    public void accept(String listenerId, Channel channel, @Nullable SessionRouter sessionRouter) {
        Listener listener = requireNonNull(listeners.get(listenerId), listenerId);
        InetSocketAddress peer = (InetSocketAddress) channel.remoteAddress();
        Consumer<InetSocketAddress> serveClient = client -> {
            listener.transport().addTo(channel);
            serve(channel, new Connection(broker, listener.listenerInfo(), channel, client, sessionRouter));
        };
        if (listener.proxyProtocol()) {
            ProxyHeader.expect(
                    channel,
                    broker.limits().connectTimeoutMs(),
                    serveClient,
                    why -> reportNoHeader(listener, peer, why));
        } else {
            serveClient.accept(peer);
        }
    }

    private void reportNoHeader(Listener listener, InetSocketAddress peer, String why) {
        String host = peer.getAddress().getHostAddress();
        String name = listener.listenerInfo().name();
        String detail = why + " This listener has proxy_protocol = true.";
        broker.log().warn("mqtt_proxy_header_missing", () -> "peer=" + host + " listener=" + name + " " + detail);
        broker.engine()
                .clients()
                .disconnected(new Disconnect(
                        "",
                        host,
                        peer.getPort(),
                        name,
                        broker.engine().settings().clock().millis(),
                        Disconnect.Cause.PROTOCOL_ERROR,
                        detail));
    }

    /** Serves a client whose socket is at another node, which has seen to any TLS and WebSocket. Gives what asks it to connect elsewhere. */
    public Runnable acceptRelayed(String listenerId, Channel link, InetSocketAddress client) {
        ListenerInfo first =
                requireNonNull(listeners.get(listenerId), listenerId).listenerInfo();
        link.pipeline().addLast(new PeerCertificate());
        Connection connection = new Connection(broker, first.relayed(), link, client, null);
        serve(link, connection);
        return () ->
                connection.dismissOnceAnswered("The node that this client is connected to is stopping. Connect again.");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // it only keeps count
    private void serve(Channel channel, Connection connection) {
        connections.add(connection);
        connection.ended().thenRun(() -> connections.remove(connection));
        channel.pipeline().addLast(connection);
        if (closed) {
            connection.stop();
        }
    }

    /** Tells clients why, publishes their wills and returns their deliveries. */
    @Override
    public void close() {
        closed = true;
        bound.values().forEach(listener -> listener.close().awaitUninterruptibly());
        connections.forEach(Connection::stop);
        CompletableFuture.allOf(connections.stream().map(Connection::ended).toArray(CompletableFuture[]::new))
                .completeOnTimeout(null, STOP_WITHIN_MS, TimeUnit.MILLISECONDS)
                .join();
        loops.shutdownGracefully(0, STOP_WITHIN_MS, TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }
}
