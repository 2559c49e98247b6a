package sluice.cluster.link;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.NotSslRecordException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * Opens a link, after TLS, or a stream of one: one JSON request says what it is for, and one JSON answer follows. The request offers a
 * range of protocol versions, and the answer names the highest that both nodes speak. Unknown fields are ignored.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
final class PeerHandshake extends SimpleChannelInboundHandler<ByteBuf> {
    /** Raised by a change that the previous release would misread. CONTRIBUTING.md has the rules. */
    static final int MAX_VERSION = 4;

    /** Never above the previous release's {@link #MAX_VERSION}. Versions 1 to 3 had no streams. */
    static final int MIN_VERSION = 4;

    private static final int MAX_FRAME_BYTES = 16 << 20;
    private static final long WITHIN_MS = 3000;

    private final Channel channel;
    private final ChannelHandler frames =
            new LengthFieldBasedFrameDecoder(MAX_FRAME_BYTES, 0, Integer.BYTES, 0, Integer.BYTES, true);
    private final CompletableFuture<JsonNode> received = new CompletableFuture<>();
    private int version = MAX_VERSION;

    private PeerHandshake(Channel channel) {
        this.channel = channel;
        Future<?> deadline =
                channel.eventLoop().schedule(() -> fail("it did not answer"), WITHIN_MS, TimeUnit.MILLISECONDS);
        received.whenComplete((frame, failure) -> deadline.cancel(false));

        channel.pipeline().addLast(frames, this);
        channel.config().setAutoRead(true);
    }

    /** Completes on the channel's event loop with the answer's body, or fails with its refusal. Reading is then paused. */
    static CompletableFuture<JsonNode> call(Channel channel, ObjectNode request) {
        PeerHandshake handshake = new PeerHandshake(channel);
        handshake.send(request.put("min_version", MIN_VERSION).put("max_version", MAX_VERSION));
        return handshake.received.thenApply(answer -> {
            if (answer.has("refusal")) {
                throw new IllegalStateException(answer.path("refusal").asText());
            }
            return answer.path("body");
        });
    }

    static PeerHandshake accept(Channel channel) {
        return new PeerHandshake(channel);
    }

    /** Completes on the channel's event loop. Reading is then paused. */
    CompletableFuture<JsonNode> request() {
        return received;
    }

    /** @throws Refusal if the two nodes have no version in common */
    void negotiate(JsonNode request) {
        int min = request.path("min_version").asInt();
        int max = request.path("max_version").asInt();
        version = Math.min(max, MAX_VERSION);
        if (version < Math.max(min, MIN_VERSION)) {
            throw Refusal.badRequest("it speaks link protocol " + MIN_VERSION + " to " + MAX_VERSION
                    + ", and this node " + min + " to " + max + ". Upgrade a cluster by one release at a time.");
        }
    }

    ChannelFuture answer(JsonNode body) {
        return send(Json.object().put("version", version).set("body", body));
    }

    ChannelFuture refuse(String why) {
        return send(Json.object().put("refusal", why));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        JsonNode frame = Json.read(ByteBufUtil.getBytes(bytes));
        channel.config().setAutoRead(false);
        channel.pipeline().remove(this);
        received.complete(frame);
        // Last, since it passes on any bytes that came right behind the frame.
        channel.pipeline().remove(frames);
    }

    private ChannelFuture send(JsonNode frame) {
        byte[] bytes = Json.write(frame);
        return channel.writeAndFlush(
                channel.alloc().buffer().writeInt(bytes.length).writeBytes(bytes));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail("it closed the link");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause.getCause() instanceof NotSslRecordException) {
            fail("it does not speak TLS, so it is not a Sluice node, or is of release 0.1.0");
        } else if (cause.getCause() instanceof SSLException) {
            fail("it has another cluster.secret, or is not a Sluice node (TLS: " + Text.deepestCause(cause) + ")");
        } else {
            fail(cause instanceof IOException ? "the link broke" : "it is not a Sluice node");
        }
    }

    private void fail(String why) {
        received.completeExceptionally(new IOException(why));
        channel.close();
    }
}
