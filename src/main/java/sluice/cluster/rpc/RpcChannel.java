package sluice.cluster.rpc;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.timeout.IdleState;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.queue.delivery.Delivery;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Wording;

/** What both ends of an RPC link have in common: frames, sent from any thread in the order given, and a heartbeat. */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
abstract class RpcChannel extends SimpleChannelInboundHandler<ByteBuf> {
    /** Sent by position: add only at the end. A frame of an unknown kind is ignored. */
    enum Frame {
        HEARTBEAT,
        REQUEST,
        NOTICE,
        RESULT,
        REFUSAL,
        DELIVERIES,
        DROPPED,
        /** The shard is about to close: send nothing more, and close the link once all is answered. */
        RETIRE
    }

    /** Writes what follows a frame's kind and number. */
    interface Body {
        void writeTo(ByteBuf out) throws IOException;
    }

    record Deliveries(List<Delivery> deliveries) {}

    record Refused(
            Refusal.Code code,
            String field,
            String message,
            @Nullable Wording wording) {
        Refusal toRefusal() {
            return new Refusal(code, field, wording == null ? Wording.plain(message) : wording);
        }
    }

    private record Unsent(Frame frame, long number, Body body) {}

    private static final Logger LOG = LoggerFactory.getLogger(RpcChannel.class);
    private static final List<Frame> FRAMES = List.of(Frame.values());
    private static final int HEARTBEAT_SECONDS = 1;
    /** A little longer than Kafka waits for a silent node. */
    private static final int SILENCE_SECONDS = 8;

    private static final int BYTES_PER_WRITE = 256 << 10;

    final Channel channel;

    /** Heartbeats included. For the event loop only. */
    long framesRead;

    private final ConcurrentLinkedQueue<Unsent> unsent = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean awake = new AtomicBoolean();

    RpcChannel(Channel channel) {
        this.channel = channel;
    }

    /** On the channel's event loop. */
    final void start() {
        channel.pipeline()
                .addLast(
                        new IdleStateHandler(SILENCE_SECONDS, HEARTBEAT_SECONDS, 0),
                        new LengthFieldBasedFrameDecoder(Integer.MAX_VALUE, 0, Integer.BYTES, 0, Integer.BYTES),
                        this);
        channel.closeFuture().addListener(gone -> closed());
        channel.config().setAutoRead(true);
    }

    abstract void received(Frame frame, long number, ByteBuf body) throws IOException;

    abstract void closed();

    final void send(Frame frame, long number, Body body) {
        unsent.add(new Unsent(frame, number, body));
        if (awake.compareAndSet(false, true)) {
            later(this::write);
        }
    }

    /** The refusal of a request or result that this release cannot read. The link stays up, since the next frame is not affected. */
    static Refusal unreadable(Exception cause) {
        return new Refusal(
                Refusal.Code.SERVICE_UNAVAILABLE,
                "A node cannot read what a node of another release sent: " + Text.deepestCause(cause)
                        + ". Finish upgrading the cluster, then try again.");
    }

    final void later(Runnable task) {
        try {
            channel.eventLoop().execute(task);
        } catch (RejectedExecutionException stopped) {
            LOG.debug("The event loop has stopped, and the link with it.", stopped);
        }
    }

    /** Frames wait as objects while the socket is full, so their bytes are not held twice. */
    private void write() {
        awake.set(false);
        while (!unsent.isEmpty() && channel.isWritable()) {
            ByteBuf out = channel.alloc().heapBuffer();
            try {
                while (!unsent.isEmpty() && out.readableBytes() < BYTES_PER_WRITE) {
                    write(unsent.remove(), out);
                }
            } catch (IOException | RuntimeException e) {
                out.release();
                fail(e);
                return;
            }
            channel.writeAndFlush(out);
        }
        if (!channel.isActive()) {
            unsent.clear();
        }
    }

    private static void write(Unsent next, ByteBuf out) throws IOException {
        int start = out.writerIndex();
        next.body()
                .writeTo(out.writeInt(0).writeByte(FRAMES.indexOf(next.frame())).writeLong(next.number()));
        out.setInt(start, out.writerIndex() - start - Integer.BYTES);
    }

    @Override
    public final void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            later(this::write);
        }
    }

    @Override
    protected final void channelRead0(ChannelHandlerContext context, ByteBuf bytes) throws IOException {
        framesRead++;
        int kind = bytes.readUnsignedByte();
        if (kind < FRAMES.size() && FRAMES.get(kind) != Frame.HEARTBEAT) {
            received(FRAMES.get(kind), bytes.readLong(), bytes);
        }
    }

    @Override
    public final void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent idle && idle.state() == IdleState.READER_IDLE) {
            LOG.warn("cluster_link_silent Nothing came from {} for {} s.", channel.remoteAddress(), SILENCE_SECONDS);
            channel.close();
        } else if (event instanceof IdleStateEvent) {
            send(Frame.HEARTBEAT, 0, out -> {});
        }
    }

    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException && !(cause instanceof JsonProcessingException)) {
            channel.close();
        } else {
            fail(cause);
        }
    }

    private void fail(Throwable cause) {
        LOG.error("cluster_link_failed With {}.", channel.remoteAddress(), cause);
        channel.close();
    }
}
