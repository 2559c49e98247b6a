package sluice.mqtt;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.MaxMessagesRecvByteBufAllocator;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import sluice.mqtt.connection.Rate;
import sluice.mqtt.connection.RateBucket;

/** Stops accepting while a listener is over its {@code max_conn_rate}. New connections then wait in the kernel's backlog. */
final class AcceptThrottle extends ChannelInboundHandlerAdapter {
    private final InstantSource clock;
    private final RateBucket connections;

    AcceptThrottle(Rate rate, InstantSource clock) {
        this.clock = clock;
        connections = new RateBucket(rate, clock.millis());
    }

    /** By default Netty accepts several sockets before it passes on the first. */
    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel()
                .config()
                .<MaxMessagesRecvByteBufAllocator>getRecvByteBufAllocator()
                .maxMessagesPerRead(1);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // the timer only resumes accepting
    public void channelRead(ChannelHandlerContext context, Object socket) {
        long nowMs = clock.millis();
        connections.fill(nowMs);
        connections.take(1);
        long pauseMs = connections.pauseMs(nowMs);
        if (pauseMs > 0) {
            context.channel().config().setAutoRead(false);
            context.executor()
                    .schedule(() -> context.channel().config().setAutoRead(true), pauseMs, TimeUnit.MILLISECONDS);
        }
        context.fireChannelRead(socket);
    }
}
