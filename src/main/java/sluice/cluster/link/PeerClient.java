package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import sluice.cluster.membership.Member;

/** Opens links and streams to other nodes. A future fails if the node is out of reach, or refuses. */
@SuppressWarnings("FutureReturnValueIgnored") // nothing waits for a close
public final class PeerClient {
    /** A relayed client and its stream share an event loop, so each loop has links of its own. */
    private record Ends(EventLoop loop, String address) {}

    private final Sockets sockets;
    private final LinkTls tls;

    /** Each list belongs to its event loop. */
    private final Map<Ends, List<CompletableFuture<SharedLink>>> shared = new ConcurrentHashMap<>();

    private final EventLoop asking;

    /** By this the other nodes know the clients that this one relays. */
    private final String id = UUID.randomUUID().toString();

    PeerClient(Sockets sockets, LinkTls tls) {
        this.sockets = sockets;
        this.tls = tls;
        asking = sockets.anyLoop();
    }

    public EventLoop anyLoop() {
        return sockets.anyLoop();
    }

    /** Empty if it has not joined the cluster yet. */
    public CompletableFuture<JsonNode> statusOf(Member member) {
        return ask(member, Purpose.request(Purpose.STATUS));
    }

    public CompletableFuture<JsonNode> reload(Member member, boolean onlyCheck) {
        return ask(member, Purpose.request(onlyCheck ? Purpose.CHECK_RELOAD : Purpose.RELOAD));
    }

    public CompletableFuture<JsonNode> drain(Member member, boolean draining) {
        return ask(member, Purpose.request(Purpose.DRAIN).put("draining", draining));
    }

    CompletableFuture<JsonNode> announceLeaving(Member member) {
        return ask(member, Purpose.request(Purpose.LEAVING).put("via", id));
    }

    private CompletableFuture<JsonNode> ask(Member member, ObjectNode request) {
        return CompletableFuture.completedFuture(member)
                .thenComposeAsync(asked -> openStream(asking, asked), asking)
                .thenCompose(stream -> PeerHandshake.call(stream, request).thenApply(answer -> {
                    stream.close();
                    return answer;
                }));
    }

    /** Called, and completes, on the loop; with nothing if the shard is not open there. */
    public CompletableFuture<Optional<Channel>> openRpc(EventLoop loop, Member owner, int shard) {
        return openLink(loop, owner)
                .thenCompose(
                        link -> keepIfServed(link, Purpose.request(Purpose.RPC).put("shard", shard)));
    }

    /** Called, and completes, on the client's event loop; with nothing if that node does not serve it yet. */
    CompletableFuture<Optional<Channel>> forClient(
            Listener listener, Channel client, InetSocketAddress from, Member owner, int shard) {
        ObjectNode request = Purpose.request(Purpose.CLIENT)
                .put("shard", shard)
                .put("via", id)
                .put("listener", listener.name())
                .put("loopback", listener.isLoopback())
                .put("host", NetUtil.toAddressString(from.getAddress()))
                .put("port", from.getPort());
        return openStream(client.eventLoop(), owner).thenCompose(stream -> keepIfServed(stream, request));
    }

    private CompletableFuture<Channel> openLink(EventLoop loop, Member member) {
        return sockets.connect(loop, member.link()).thenApply(link -> {
            tls.addTo(link, true);
            return link;
        });
    }

    /** Called, and completes, on the loop. */
    CompletableFuture<Channel> openStream(EventLoop loop, Member member) {
        List<CompletableFuture<SharedLink>> links =
                shared.computeIfAbsent(new Ends(loop, member.address()), ends -> new ArrayList<>());
        links.removeIf(link -> link.isCompletedExceptionally()
                || (link.isDone() && !link.join().isOpen()));
        CompletableFuture<SharedLink> found = links.stream()
                .filter(link -> !link.isDone() || link.join().hasRoom())
                .findFirst()
                .orElse(null);
        if (found == null) {
            found = openLink(loop, member)
                    .thenCompose(link -> keepIfServed(link, Purpose.request(Purpose.STREAMS)))
                    .thenCompose(link -> SharedLink.asClient(link.orElseThrow(), sockets.relayed));
            links.add(found);
        }
        return found.thenCompose(SharedLink::openStream);
    }

    private static CompletableFuture<Optional<Channel>> keepIfServed(Channel channel, ObjectNode request) {
        return PeerHandshake.call(channel, request)
                .thenApply(answer -> Optional.of(channel)
                        .filter(kept -> answer.path("serving").asBoolean()))
                .whenComplete((kept, failure) -> {
                    if (failure != null || kept.isEmpty()) {
                        channel.close();
                    }
                });
    }
}
