package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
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

/** Answers other nodes' links, and the streams in them. */
@SuppressWarnings("FutureReturnValueIgnored") // every failure ends in a closed socket
final class PeerServer {
    private static final JsonNode SERVING = Json.object().put("serving", true);
    private static final int MAX_REFUSAL_CHARS = 1000;

    /** Null until the node has joined the cluster. */
    volatile @Nullable PeerHandler service;

    /** @param via stands for the node that has its socket */
    private record Relayed(String via, Runnable dismiss) {}

    private final Map<Channel, Relayed> relayed = new ConcurrentHashMap<>();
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
        tls.addTo(link, false);
        accept(link);
    }

    /** @param link or a stream of one */
    private void accept(Channel link) {
        PeerHandshake handshake = PeerHandshake.accept(link);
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
        String purpose = request.path("purpose").asText();
        if (purpose.equals(Purpose.STREAMS)) {
            handOver(handshake, link, shared -> SharedLink.serve(shared, sockets.relayed, this::accept));
        } else if (serving == null) {
            answerAndClose(handshake, Json.object());
        } else {
            switch (purpose) {
                case Purpose.STATUS -> answerAndClose(handshake, serving.status());
                case Purpose.RELOAD, Purpose.CHECK_RELOAD ->
                    answerWhen(serving.clients().reload(purpose.equals(Purpose.CHECK_RELOAD)), handshake, link);
                case Purpose.DRAIN -> {
                    serving.drain(request.path("draining").asBoolean());
                    answerAndClose(handshake, SERVING);
                }
                case Purpose.LEAVING -> {
                    relayed.values().stream()
                            .filter(client ->
                                    client.via().equals(request.path("via").asText()))
                            .forEach(client -> client.dismiss().run());
                    answerAndClose(handshake, SERVING);
                }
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
        return !serving.servesClientsOf(request.path("shard").asInt())
                ? null
                : link -> {
                    relayed.put(
                            link,
                            new Relayed(
                                    request.path("via").asText(),
                                    serving.clients().acceptRelayed(name, link, client)));
                    link.closeFuture().addListener(closed -> relayed.remove(link));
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
}
