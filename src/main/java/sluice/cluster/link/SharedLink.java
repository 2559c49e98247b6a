package sluice.cluster.link;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.DefaultHttp2LocalFlowController;
import io.netty.handler.codec.http2.DefaultHttp2PingFrame;
import io.netty.handler.codec.http2.DefaultHttp2SettingsFrame;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2SettingsFrame;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.handler.timeout.IdleState;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.memory.MemoryPool;

/**
 * One end of a link that carries many streams: relayed clients, and one node's questions to another. HTTP/2 frames them, and
 * gives each a window of its own, so a stream that is not read holds up no other. All on the link's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
final class SharedLink extends SimpleChannelInboundHandler<Object> {
    /** What a stream that is not read holds of its receiver's memory. */
    static final int STREAM_WINDOW_BYTES = 16 << 10;

    /** The window of every stream while the memory for them is full. */
    static final int SCARCE_WINDOW_BYTES = 2 << 10;

    /** Credit is renewed once a tenth is used, so that a stream that is read has some left when its window shrinks. */
    private static final float RENEWAL_RATIO = 0.9f;

    /** Credit for the link as a whole is renewed only when half is used, so all its streams' windows must stay below that. */
    static final int MAX_STREAMS = 30_000;

    private static final int LINK_WINDOW_BYTES = 2_000_000_000;
    private static final int HEARTBEAT_SECONDS = 1;

    /** A little longer than Kafka waits for a silent node. */
    private static final int SILENCE_SECONDS = 8;

    private static final int WRITES_PER_FLUSH = 256;
    private static final Logger LOG = LoggerFactory.getLogger(SharedLink.class);

    private final Channel channel;
    private final MemoryPool memory;
    private final CompletableFuture<SharedLink> ready = new CompletableFuture<>();
    private int streams;
    private boolean scarce;

    private SharedLink(Channel channel, Http2FrameCodecBuilder codec, MemoryPool memory, Consumer<Channel> accept) {
        this.channel = channel;
        this.memory = memory;
        ChannelHandler accepted = new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel stream) {
                stream.pipeline().addLast(new StreamBytes(memory));
                stream.write(new DefaultHttp2HeadersFrame(new DefaultHttp2Headers().status("200")));
                accept.accept(stream);
            }
        };
        // The codec's guards against floods are off: the other end is a node, and thousands of clients may leave at
        // once.
        codec.initialSettings(new Http2Settings()
                        .initialWindowSize(STREAM_WINDOW_BYTES)
                        .maxConcurrentStreams(Integer.MAX_VALUE))
                .validateHeaders(false)
                .gracefulShutdownTimeoutMillis(0)
                .encoderEnforceMaxQueuedControlFrames(Integer.MAX_VALUE)
                .decoderEnforceMaxConsecutiveEmptyDataFrames(0)
                .decoderEnforceMaxRstFramesPerWindow(0, 0)
                .encoderEnforceMaxRstFramesPerWindow(0, 0);
        Http2FrameCodec frames = codec.build();
        ((DefaultHttp2LocalFlowController) frames.connection().local().flowController())
                .windowUpdateRatio(RENEWAL_RATIO);
        channel.pipeline()
                .addLast(
                        new FlushConsolidationHandler(WRITES_PER_FLUSH, true),
                        new IdleStateHandler(SILENCE_SECONDS, HEARTBEAT_SECONDS, 0),
                        frames,
                        new Http2MultiplexHandler(accepted),
                        this);
        channel.writeAndFlush(new DefaultHttp2WindowUpdateFrame(LINK_WINDOW_BYTES));
        channel.closeFuture().addListener(closed -> ready.completeExceptionally(new IOException("the link broke")));
        channel.config().setAutoRead(true);
    }

    /** Completes once streams can be opened. */
    static CompletableFuture<SharedLink> asClient(Channel link, MemoryPool memory) {
        return new SharedLink(link, Http2FrameCodecBuilder.forClient(), memory, Channel::close).ready;
    }

    /** @param accept is given each stream that the other end opens */
    static void serve(Channel link, MemoryPool memory, Consumer<Channel> accept) {
        new SharedLink(link, Http2FrameCodecBuilder.forServer(), memory, accept);
    }

    boolean isOpen() {
        return channel.isActive();
    }

    boolean hasRoom() {
        return streams < MAX_STREAMS;
    }

    CompletableFuture<Channel> openStream() {
        CompletableFuture<Channel> opened = new CompletableFuture<>();
        Future<? extends Channel> opening = new Http2StreamChannelBootstrap(channel)
                .handler(new StreamBytes(memory))
                .open();
        opening.addListener(done -> {
            if (done.isSuccess()) {
                Channel stream = opening.getNow();
                streams++;
                stream.closeFuture().addListener(closed -> streams--);
                stream.write(new DefaultHttp2HeadersFrame(
                        new DefaultHttp2Headers().method("CONNECT").authority("node")));
                opened.complete(stream);
            } else {
                opened.completeExceptionally(new IOException("the link broke", done.cause()));
            }
        });
        return opened;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, Object frame) {
        if (frame instanceof Http2SettingsFrame) {
            ready.complete(this);
        } else if (frame instanceof Http2GoAwayFrame) {
            channel.close();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (scarce ? !memory.isCrowded() : memory.isFull()) {
            scarce = !scarce;
            context.writeAndFlush(new DefaultHttp2SettingsFrame(
                    new Http2Settings().initialWindowSize(scarce ? SCARCE_WINDOW_BYTES : STREAM_WINDOW_BYTES)));
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent idle && idle.state() == IdleState.READER_IDLE) {
            LOG.warn("cluster_link_silent Nothing came from {} for {} s.", channel.remoteAddress(), SILENCE_SECONDS);
            // Past the codec, whose goodbye would wait for a socket that takes nothing.
            channel.pipeline().firstContext().close();
        } else if (event instanceof IdleStateEvent) {
            context.writeAndFlush(new DefaultHttp2PingFrame(0));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            LOG.error("cluster_link_failed With {}.", channel.remoteAddress(), cause);
        }
        channel.close();
    }
}
