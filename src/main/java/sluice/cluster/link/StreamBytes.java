package sluice.cluster.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2DataFrame;
import io.netty.handler.codec.http2.Http2StreamChannelOption;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import sluice.memory.Account;
import sluice.memory.MemoryPool;

/**
 * Makes a stream of a {@link SharedLink} look like a socket to the handlers behind it. It takes every frame at once, so
 * that the link never waits, and gives the sender credit only for the bytes that those handlers have read.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
final class StreamBytes extends ChannelDuplexHandler {
    /** How long a close waits for the other end to take what was written. */
    private static final long LINGER_MS = 15_000;

    private final Account memory;

    /** A copy, since a frame is a slice that would keep a whole read of the link in memory. */
    private ByteBuf unread = Unpooled.EMPTY_BUFFER;

    private boolean closing;

    StreamBytes(MemoryPool pool) {
        memory = pool.open();
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel().config().setOption(Http2StreamChannelOption.AUTO_STREAM_FLOW_CONTROL, false);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object frame) {
        try {
            if (frame instanceof Http2DataFrame data) {
                if (data.content().isReadable()) {
                    unread = unread.isReadable()
                            ? unread
                            : context.alloc().ioBuffer(data.content().readableBytes());
                    unread.writeBytes(data.content());
                }
                if (data.isEndStream()) {
                    passOn(context);
                    context.close();
                }
            }
        } finally {
            ReferenceCountUtil.release(frame);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        passOnIfWanted(context);
        memory.setHeld(unread.capacity());
        context.read();
    }

    /** Reading has resumed. Whoever resumed it may be in the middle of a read, so the bytes come later. */
    @Override
    public void read(ChannelHandlerContext context) {
        if (unread.isReadable()) {
            context.executor().execute(() -> passOnIfWanted(context));
        }
        context.read();
    }

    private void passOnIfWanted(ChannelHandlerContext context) {
        int bytes = unread.readableBytes();
        if (bytes > 0 && (closing || context.channel().config().isAutoRead())) {
            context.writeAndFlush(new DefaultHttp2WindowUpdateFrame(bytes));
            passOn(context);
        }
    }

    private void passOn(ChannelHandlerContext context) {
        ByteBuf bytes = unread;
        unread = Unpooled.EMPTY_BUFFER;
        memory.setHeld(0);
        if (bytes.isReadable() && !closing) {
            context.fireChannelRead(bytes).fireChannelReadComplete();
        } else {
            bytes.release();
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        context.write(message instanceof ByteBuf bytes ? new DefaultHttp2DataFrame(bytes) : message, promise);
    }

    /** The first close lets what was written arrive, as a socket's does. A second does not wait. */
    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        if (closing || !context.channel().isActive()) {
            context.close(promise);
            return;
        }
        closing = true;
        passOnIfWanted(context);
        Future<?> deadline = context.executor().schedule(() -> context.close(), LINGER_MS, TimeUnit.MILLISECONDS);
        context.writeAndFlush(new DefaultHttp2DataFrame(true)).addListener(written -> {
            deadline.cancel(false);
            // Later, since a stream must not be reset from within the codec's own writing.
            context.executor().execute(() -> context.channel().close(promise));
        });
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        passOn(context);
        context.fireChannelInactive();
    }
}
