package sluice.cluster.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.websocketx.WebSocketServerProtocolHandler;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import sluice.memory.Account;
import sluice.memory.MemoryPool;

/**
 * Copies what a socket or a stream receives to another on the same event loop, and stops reading while that one is full. While the pool
 * for relayed bytes is full, each read must be written out before the next.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
final class RelayHandler extends ChannelInboundHandlerAdapter {
    private static final long LINGER_MS = 2000;

    private final Channel other;
    private final boolean halfClose;

    private final MemoryPool memory;
    private final Account unwritten;

    private RelayHandler(Channel other, boolean halfClose, MemoryPool memory) {
        this.halfClose = halfClose;
        this.other = other;
        this.memory = memory;
        unwritten = memory.open();
    }

    static void join(Channel one, Channel other, MemoryPool memory) {
        pipe(one, other, memory);
        pipe(other, one, memory);
    }

    private static void pipe(Channel from, Channel to, MemoryPool memory) {
        boolean halfClose = to instanceof DuplexChannel
                && to.pipeline().toMap().values().stream()
                        .noneMatch(layer ->
                                layer instanceof SslHandler || layer instanceof WebSocketServerProtocolHandler);
        from.pipeline().addLast(new RelayHandler(to, halfClose, memory));
        if (!from.isActive()) {
            finish(to, halfClose);
        }
        from.config().setAutoRead(true);
    }

    /**
     * Closing on unread input would reset the connection, and the last bytes, such as a DISCONNECT, might be lost. So only
     * the output is shut down, except for a client's TLS or WebSocket, which has a closing handshake of its own.
     */
    private static void finish(Channel channel, boolean halfClose) {
        if (channel instanceof Http2StreamChannel) {
            channel.close(); // which waits for what was written
        } else if (channel.isActive()) {
            channel.config().setAutoRead(true);
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(written -> {
                if (halfClose) {
                    ((DuplexChannel) channel).shutdownOutput();
                } else {
                    channel.close();
                }
            });
            Future<?> deadline = channel.eventLoop().schedule(() -> channel.close(), LINGER_MS, TimeUnit.MILLISECONDS);
            channel.closeFuture().addListener(closed -> deadline.cancel(false));
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        int held = ((ByteBuf) bytes).capacity();
        unwritten.take(held);
        other.write(bytes).addListener(written -> {
            unwritten.release(held);
            if (!isBehind()) {
                context.channel().config().setAutoRead(true);
            }
        });
        if (isBehind()) {
            channelReadComplete(context);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        other.flush();
        if (isBehind() && other.isActive()) {
            context.channel().config().setAutoRead(false);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        finish(other, halfClose);
    }

    private boolean isBehind() {
        return !other.isWritable() || (unwritten.held() > 0 && memory.isFull());
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        other.config().setAutoRead(context.channel().isWritable());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
