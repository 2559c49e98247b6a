package sluice.mqtt;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.codec.haproxy.HAProxyProtocolException;
import io.netty.util.NetUtil;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Reads the PROXY header, version 1 or 2, with which a load balancer begins a connection, and then leaves the pipeline. */
@SuppressWarnings("FutureReturnValueIgnored") // closing cannot fail
final class ProxyHeader extends ChannelInboundHandlerAdapter {
    /** Netty's decoder takes any bytes for the start of version 1's line, so a client that sends no header would wait in vain. */
    private static final class Decoder extends HAProxyMessageDecoder {
        private boolean begun;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
            if (!begun && message instanceof ByteBuf bytes && bytes.isReadable()) {
                byte first = bytes.getByte(bytes.readerIndex());
                if (first != 'P' && first != '\r') {
                    bytes.release();
                    throw new HAProxyProtocolException("neither version begins with that byte");
                }
                begun = true;
            }
            super.channelRead(context, message);
        }
    }

    private final Consumer<InetSocketAddress> serve;
    private final Consumer<String> onRefusal;
    private final Future<?> deadline;

    private ProxyHeader(Channel channel, long withinMs, Consumer<InetSocketAddress> serve, Consumer<String> onRefusal) {
        this.serve = serve;
        this.onRefusal = onRefusal;
        deadline = channel.eventLoop()
                .schedule(
                        () -> refuse(channel, "No PROXY header came within mqtt.idle_timeout."),
                        withinMs,
                        TimeUnit.MILLISECONDS);
    }

    /**
     * @param serve is given the client's address, and adds the handlers for what follows the header
     * @param onRefusal hears why the socket is closed in place of that
     */
    static void expect(Channel channel, long withinMs, Consumer<InetSocketAddress> serve, Consumer<String> onRefusal) {
        channel.pipeline().addLast(new Decoder(), new ProxyHeader(channel, withinMs, serve, onRefusal));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            if (message instanceof HAProxyMessage header && context.channel().isActive()) {
                deadline.cancel(false);
                serve.accept(clientIn(header, context.channel()));
                context.pipeline().remove(this);
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    /** A balancer's own health check names no client. */
    private static InetSocketAddress clientIn(HAProxyMessage header, Channel channel) {
        InetAddress source = header.sourceAddress() == null
                ? null
                : NetUtil.createInetAddressFromIpAddressString(header.sourceAddress());
        return source == null
                ? (InetSocketAddress) channel.remoteAddress()
                : new InetSocketAddress(source, header.sourcePort());
    }

    /** The decoder's own message is left out, since it can quote a CONNECT and so a password. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            context.close();
        } else {
            refuse(context.channel(), "The connection did not begin with a valid PROXY header.");
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        deadline.cancel(false);
    }

    private void refuse(Channel channel, String why) {
        if (channel.isActive()) {
            onRefusal.accept(why);
            channel.close();
        }
    }
}
