package sluice.testing;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import sluice.cluster.link.ClientHandler;
import sluice.cluster.link.ClientRouter;
import sluice.cluster.link.Listener;
import sluice.cluster.link.PeerHandler;
import sluice.cluster.link.Secret;
import sluice.cluster.membership.Member;
import sluice.cluster.rpc.RpcConnector;
import sluice.cluster.rpc.RpcServer;
import sluice.engine.Engine;
import sluice.engine.rpc.StateRequest;
import sluice.engine.runtime.SystemScheduler;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.ShardState;
import sluice.mqtt.MqttServer;
import sluice.setting.Json;
import sluice.store.Store;

/** Nodes in this JVM, joined by the real links, with no Kafka to choose owners: node n owns shard n, if there is one. */
public final class LinkedNodes implements AutoCloseable {
    /** Gives the time by which a shard has run its timers. */
    public record Now() implements StateRequest<Long> {
        @Override
        public Long run(ShardState state) {
            return state.context().nowMs();
        }
    }

    private final class Node implements PeerHandler, ClientHandler {
        final int number = nodes.size();
        final Engine engine;
        final ClientRouter router;
        final List<RpcConnector> connectors = new ArrayList<>();
        final List<Channel> links = new CopyOnWriteArrayList<>();
        volatile MqttServer mqtt;
        volatile RpcServer rpcServer;

        Node(Engine engine, List<Listener> listeners) {
            this.engine = engine;
            router = new ClientRouter(listeners, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), SECRET);
            IntStream.range(0, engine.shards().count())
                    .forEach(shard ->
                            connectors.add(new RpcConnector(shard, router.peerClient(), engine.shardManager())));
            router.serve(this);
        }

        @Override
        public ClientHandler clients() {
            return this;
        }

        @Override
        public void acceptMqtt(String listener, Channel channel, RelayFinder relays) {
            mqtt.accept(listener, channel, relays::find);
        }

        @Override
        public Runnable acceptRelayed(String listener, Channel link, InetSocketAddress client) {
            return mqtt.acceptRelayed(listener, link, client);
        }

        @Override
        public boolean servesClientsOf(int shard) {
            return engine.clients().areServed(shard);
        }

        @Override
        public Consumer<Channel> rpcAcceptor(int shard) {
            RpcServer open = rpcServer;
            return open == null || !open.isOpen()
                    ? null
                    : link -> {
                        open.accept(link);
                        links.add(link);
                    };
        }

        @Override
        public void drain(boolean draining) {
            throw new AssertionError("no shard moves between these nodes");
        }

        @Override
        public JsonNode status() {
            return Json.object();
        }

        @Override
        public CompletableFuture<?> reload(boolean onlyCheck) {
            throw new AssertionError("the nodes have one authenticator");
        }
    }

    /** Shared by all tests, because deriving its key is slow. */
    private static final Secret SECRET = new Secret("shared");

    private final List<Node> nodes = new ArrayList<>();
    private final IntFunction<Store> stores;
    private final int shards;
    private long epoch;

    public LinkedNodes(
            int count,
            int shards,
            IntFunction<Store> stores,
            LongSupplier freeBytes,
            EngineSettings settings,
            List<Listener> listeners) {
        this.stores = stores;
        this.shards = shards;
        for (int node = 0; node < count; node++) {
            nodes.add(new Node(Engine.ofNode(shards, freeBytes, settings, SystemScheduler.INSTANCE), listeners));
        }
        IntStream.range(0, shards).forEach(this::open);
        for (Node owner : nodes.subList(0, shards)) {
            Member member = new Member(
                    "run" + owner.number, "n" + owner.number, "127.0.0.1", owner.router.linkPort(), List.of());
            for (Node other : nodes.stream().filter(node -> !node.equals(owner)).toList()) {
                other.router.relayTo(owner.number, member);
                other.connectors.get(owner.number).reach(member);
            }
        }
        IntStream.range(0, shards).forEach(this::admit);
    }

    private void open(int shard) {
        nodes.get(shard).rpcServer =
                new RpcServer(engine(shard).shardManager().open(shard, ++epoch, () -> stores.apply(shard)));
    }

    private void admit(int shard) {
        engine(shard).shardManager().fetchMetadata().join();
        engine(shard).shardManager().admitClients(shard);
    }

    /** Leaves it without an owner. */
    public void closeShard(int shard) {
        if (nodes.get(shard).rpcServer.isOpen()) {
            engine(shard).shardManager().dismissClients(shard).join();
            nodes.get(shard).rpcServer.close();
            engine(shard).shardManager().close(shard).join();
        }
    }

    /** Closes each present link to that node once a frame with this text comes, so that its request is never answered. */
    public void breakLinksAt(int node, String text) {
        for (Channel link : nodes.get(node).links) {
            String frames =
                    link.pipeline().context(LengthFieldBasedFrameDecoder.class).name();
            link.pipeline().addAfter(frames, null, new SimpleChannelInboundHandler<ByteBuf>() {
                @Override
                protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
                    if (frame.toString(StandardCharsets.ISO_8859_1).contains(text)) {
                        context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
                    } else {
                        context.fireChannelRead(frame.retain());
                    }
                }
            });
        }
    }

    public void reopenShard(int shard) {
        open(shard);
        admit(shard);
    }

    public void startMqtt(Function<Engine, MqttServer> starting) {
        nodes.forEach(node -> node.mqtt = starting.apply(node.engine));
    }

    public Engine engine(int node) {
        return nodes.get(node).engine;
    }

    public int port(int node, String listener) {
        return nodes.get(node).router.port(listener);
    }

    @Override
    public void close() {
        nodes.stream().map(node -> node.mqtt).filter(Objects::nonNull).forEach(MqttServer::close);
        IntStream.range(0, shards).forEach(this::closeShard);
        nodes.forEach(node -> node.engine.close());
        nodes.forEach(node -> node.router.close());
    }
}
