package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.haproxy.HAProxyCommand;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageEncoder;
import io.netty.handler.codec.haproxy.HAProxyProtocolVersion;
import io.netty.handler.codec.haproxy.HAProxyProxiedProtocol;
import io.netty.util.NetUtil;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.setting.Json;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;

/** Answers other nodes' links. */
@SuppressWarnings("FutureReturnValueIgnored") // every failure ends in a closed socket
final class PeerServer {
    private static final JsonNode SERVING = Json.object().put("serving", true);
    private static final int MAX_REFUSAL_CHARS = 1000;

    /** Null until the node has joined the cluster. */
    volatile @Nullable PeerHandler service;

    /** The local addresses of the open connections to the HTTP server's inner port. */
    final Set<SocketAddress> ownSockets = ConcurrentHashMap.newKeySet();

    private final Map<String, Listener> listeners;
    private final Sockets sockets;
    private final LinkTls tls;

    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);

    PeerServer(List<Listener> listeners, Sockets sockets, LinkTls tls) {
        this.listeners = listeners.stream().collect(Collectors.toMap(Listener::name, listener -> listener));
        this.sockets = sockets;
        this.tls = tls;
    }

    void acceptLink(Channel link) {
        PeerHandshake handshake = PeerHandshake.accept(tls, link);
        String peer = String.valueOf(link.remoteAddress());
        handshake.request().whenComplete((request, failure) -> {
            if (failure != null) {
                log.warn("cluster_link_refused", () -> "From " + peer + ": " + Text.deepestCause(failure));
                return;
            }
            try {
                handshake.negotiate(request);
                answer(handshake, link, request);
            } catch (Refusal refusal) {
                refuse(handshake, refusal.getMessage());
            }
        });
    }

    /** An empty answer means: not here, or not yet. */
    private void answer(PeerHandshake handshake, Channel link, JsonNode request) {
        PeerHandler serving = service;
        if (serving == null) {
            answerAndClose(handshake, Json.object());
        } else {
            String purpose = request.path("purpose").asText();
            switch (purpose) {
                case Purpose.STATUS -> answerAndClose(handshake, serving.status());
                case Purpose.RELOAD, Purpose.CHECK_RELOAD ->
                    answerWhen(serving.clients().reload(purpose.equals(Purpose.CHECK_RELOAD)), handshake, link);
                case Purpose.CLIENT -> handOver(handshake, link, clientAcceptor(request, serving));
                case Purpose.RPC ->
                    handOver(
                            handshake,
                            link,
                            serving.rpcAcceptor(request.path("shard").asInt()));
                default ->
                    refuse(handshake, "its release has no link for " + Text.quote(purpose) + ". Finish the upgrade.");
            }
        }
    }

    private static void answerWhen(CompletableFuture<?> work, PeerHandshake handshake, Channel link) {
        work.whenCompleteAsync(
                (done, failure) -> {
                    if (failure == null) {
                        answerAndClose(handshake, SERVING);
                    } else {
                        refuse(handshake, Text.cut(Text.deepestCause(failure), MAX_REFUSAL_CHARS));
                    }
                },
                link.eventLoop());
    }

    private @Nullable Consumer<Channel> clientAcceptor(JsonNode request, PeerHandler serving) {
        String name = request.path("listener").asText();
        Listener listener = listeners.get(name);
        // A listener on loopback may let anyone in.
        if (listener == null
                || (listener.isLoopback() && !request.path("loopback").asBoolean())) {
            throw Refusal.badRequest(
                    "its " + name + " is missing, or on loopback. Give every node the same listeners.");
        }
        InetSocketAddress client = new InetSocketAddress(
                NetUtil.createInetAddressFromIpAddressString(
                        request.path("host").asText()),
                request.path("port").asInt());
        if (name.equals(Listener.HTTP)) {
            OptionalInt port = serving.httpPort();
            return port.isEmpty() ? null : link -> admitHttp(port.getAsInt(), link, client);
        }
        return !serving.servesClientsOf(request.path("shard").asInt())
                ? null
                : link -> {
                    serving.clients().acceptRelayed(name, link, client);
                    link.config().setAutoRead(true);
                };
    }

    private static void handOver(PeerHandshake handshake, Channel link, @Nullable Consumer<Channel> acceptor) {
        if (acceptor == null) {
            answerAndClose(handshake, Json.object());
        } else {
            handshake.answer(SERVING);
            acceptor.accept(link);
        }
    }

    private static void refuse(PeerHandshake handshake, String why) {
        handshake.refuse(why).addListener(ChannelFutureListener.CLOSE);
    }

    private static void answerAndClose(PeerHandshake handshake, JsonNode answer) {
        handshake.answer(answer).addListener(ChannelFutureListener.CLOSE);
    }

    /** Vert.x cannot be handed a socket. */
    void admitHttp(int port, Channel channel, InetSocketAddress client) {
        InetSocketAddress server = new InetSocketAddress(NetUtil.LOCALHOST4, port);
        sockets.connect(channel.eventLoop(), server).whenComplete((inner, failure) -> {
            if (failure == null) {
                SocketAddress own = inner.localAddress();
                ownSockets.add(own);
                inner.closeFuture().addListener(closed -> ownSockets.remove(own));
                inner.pipeline().addLast(HAProxyMessageEncoder.INSTANCE);
                inner.writeAndFlush(proxyHeader(client, server.getPort()));
                RelayHandler.join(channel, inner, sockets.relayed);
            } else {
                channel.close();
            }
        });
    }

    private static HAProxyMessage proxyHeader(InetSocketAddress client, int port) {
        boolean v4 = client.getAddress() instanceof Inet4Address;
        return new HAProxyMessage(
                HAProxyProtocolVersion.V2,
                HAProxyCommand.PROXY,
                v4 ? HAProxyProxiedProtocol.TCP4 : HAProxyProxiedProtocol.TCP6,
                NetUtil.toAddressString(client.getAddress()),
                v4 ? "127.0.0.1" : "::1",
                client.getPort(),
                port);
    }
}
