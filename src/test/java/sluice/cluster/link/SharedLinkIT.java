package sluice.cluster.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.cluster.membership.Member;
import sluice.engine.rpc.Shards;
import sluice.memory.Account;
import sluice.setting.Json;

/** Streams over a real link, with TLS, whose far end the test reads or leaves unread. */
@SuppressWarnings("FutureReturnValueIgnored")
class SharedLinkIT {
    private static final LinkTls TLS = new LinkTls(new Secret("shared"));
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Sockets sockets = new Sockets();
    private final EventLoop loop = sockets.anyLoop();
    private final PeerClient client = new PeerClient(sockets, TLS);
    private final AtomicInteger links = new AtomicInteger();
    private final Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
    private final AtomicLong received = new AtomicLong();
    private final AtomicInteger ended = new AtomicInteger();
    private volatile boolean reading = true;
    private final Member peer = new Member("r", "n", "127.0.0.1", listen(), List.of());

    private final class Counter extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            received.addAndGet(bytes.readableBytes());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            ended.incrementAndGet();
        }
    }

    private int listen() {
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        return sockets.listen(new Listener("link", "cluster.bind", any, 10), link -> {
            links.incrementAndGet();
            TLS.addTo(link, false);
            PeerHandshake handshake = PeerHandshake.accept(link);
            handshake.request().thenRun(() -> {
                handshake.answer(Json.object().put("serving", true));
                SharedLink.serve(link, sockets.relayed, stream -> {
                    stream.config().setAutoRead(reading);
                    stream.pipeline().addLast(new Counter());
                    accepted.add(stream);
                });
            });
        });
    }

    @AfterEach
    void close() {
        sockets.close();
    }

    /** Opens that many, and writes so much to each. */
    private List<Channel> open(int count, int bytes) {
        List<CompletableFuture<Channel>> streams = Stream.generate(() -> CompletableFuture.completedFuture(peer)
                        .thenComposeAsync(member -> client.openStream(loop, member), loop)
                        .thenApply(stream -> {
                            stream.writeAndFlush(Unpooled.wrappedBuffer(new byte[bytes]));
                            return stream;
                        }))
                .limit(count)
                .toList();
        return Shards.all(streams)
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    @Test
    void streamsThatAreNotReadPushBackOnTheirSendersAndStallNoOther() {
        reading = false;
        int stalledBytes = 8 * SharedLink.STREAM_WINDOW_BYTES;
        List<Channel> stalled = open(100, stalledBytes);
        await().atMost(PATIENCE).until(() -> accepted.size() == 100);
        reading = true;

        open(1, 4 << 20);

        await().atMost(PATIENCE).until(() -> received.get() >= 4 << 20);
        assertThat(received).hasValue(4 << 20);
        assertThat(stalled).noneMatch(Channel::isWritable);

        accepted.forEach(stream -> stream.config().setAutoRead(true));
        await().atMost(PATIENCE).until(() -> received.get() == (4 << 20) + 100L * stalledBytes);
        assertThat(links).hasValue(1);
    }

    @Test
    void whileMemoryIsFullWindowsShrinkAndAStreamThatIsReadGoesOn() {
        Channel busy = open(1, 7000).get(0);
        await().atMost(PATIENCE).until(() -> received.get() == 7000);
        Account hoard = sockets.relayed.open();
        hoard.take(1L << 40);
        busy.writeAndFlush(Unpooled.wrappedBuffer(new byte[200_000]));
        await().atMost(PATIENCE).until(() -> received.get() == 207_000);

        reading = false;
        Channel stalled = open(1, SharedLink.SCARCE_WINDOW_BYTES).get(0);
        ChannelFuture oneMore = stalled.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));
        busy.writeAndFlush(Unpooled.wrappedBuffer(new byte[100_000]));
        await().atMost(PATIENCE).until(() -> received.get() == 307_000);
        assertThat(oneMore.isDone()).isFalse();

        hoard.close();
        await().atMost(PATIENCE).until(oneMore::isSuccess);
    }

    @Test
    void whatWasWrittenBeforeACloseArrivesOnceItIsRead() {
        reading = false;
        open(1, 200_000).get(0).close();
        await().atMost(PATIENCE).until(() -> accepted.size() == 1);

        accepted.element().config().setAutoRead(true);

        await().atMost(PATIENCE).until(() -> ended.get() == 1);
        assertThat(received).hasValue(200_000);
    }

    @Test
    void moreClientsThanAHostHasPortsTakeTwoLinksWhichOutlastTheirLeavingAtOnce() {
        List<Channel> streams = new ArrayList<>();
        for (int thousand = 0; thousand < 33; thousand++) {
            streams.addAll(open(1000, 1));
        }
        await().atMost(PATIENCE).until(() -> received.get() == 33_000);

        streams.forEach(Channel::close);
        await().atMost(PATIENCE).until(() -> ended.get() == 33_000);

        open(1, 1);
        await().atMost(PATIENCE).until(() -> received.get() == 33_001);
        assertThat(links).hasValue(2);
    }
}
