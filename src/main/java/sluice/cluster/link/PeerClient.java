package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import sluice.cluster.membership.Member;

/** Opens links to other nodes. A future fails if the node is out of reach, or refuses. */
@SuppressWarnings("FutureReturnValueIgnored") // nothing waits for a close
public final class PeerClient {
    private final Sockets sockets;
    private final LinkTls tls;

    PeerClient(Sockets sockets, LinkTls tls) {
        this.sockets = sockets;
        this.tls = tls;
    }

    public EventLoop anyLoop() {
        return sockets.anyLoop();
    }

    /** Empty if it has not joined the cluster yet. */
    public CompletableFuture<JsonNode> statusOf(Member member) {
        return ask(member, Purpose.STATUS);
    }

    public CompletableFuture<JsonNode> reload(Member member, boolean onlyCheck) {
        return ask(member, onlyCheck ? Purpose.CHECK_RELOAD : Purpose.RELOAD);
    }

    private CompletableFuture<JsonNode> ask(Member member, String purpose) {
        EventLoop loop = anyLoop();
        return sockets.connect(loop, member.link())
                .thenComposeAsync(
                        link -> PeerHandshake.call(tls, link, Purpose.request(purpose))
                                .whenComplete((answer, failure) -> link.close()),
                        loop);
    }

    /** Called, and completes, on the loop; with nothing if the shard is not open there. */
    public CompletableFuture<Optional<Channel>> openRpc(EventLoop loop, Member owner, int shard) {
        return open(loop, owner, Purpose.request(Purpose.RPC).put("shard", shard));
    }

    /** Called, and completes, on the client's event loop; with nothing if that node does not serve it yet. */
    CompletableFuture<Optional<Channel>> forClient(
            Listener listener, Channel client, InetSocketAddress from, Member owner, int shard) {
        ObjectNode request = Purpose.request(Purpose.CLIENT)
                .put("shard", shard)
                .put("listener", listener.name())
                .put("loopback", listener.isLoopback())
                .put("host", NetUtil.toAddressString(from.getAddress()))
                .put("port", from.getPort());
        return open(client.eventLoop(), owner, request);
    }

    private CompletableFuture<Optional<Channel>> open(EventLoop loop, Member member, ObjectNode request) {
        return sockets.connect(loop, member.link())
                .thenCompose(link -> PeerHandshake.call(tls, link, request)
                        .thenApply(answer -> Optional.of(link)
                                .filter(kept -> answer.path("serving").asBoolean()))
                        .whenComplete((kept, failure) -> {
                            if (failure != null || kept.isEmpty()) {
                                link.close();
                            }
                        }));
    }
}
