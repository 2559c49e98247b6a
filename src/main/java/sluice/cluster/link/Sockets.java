package sluice.cluster.link;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.memory.ReadSizes;
import sluice.setting.Addresses;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/** The event loops of a node, and the two ways in which it gets a socket. Neither is read until someone asks. */
final class Sockets implements AutoCloseable {
    private static final int CONNECT_WITHIN_MS = 2000;

    /** A node reads eagerly, so the kernel would grow this to many megabytes, all queued ahead of a client's ping. */
    private static final int RECEIVE_BYTES = 1 << 20;

    /** For the bytes that pass through this node, which it relays before it has an engine, and so a budget. */
    final MemoryPool relayed = MemoryBudget.ofThisProcess().pool(MemoryUse.SOCKETS);

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
            Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
            new DefaultThreadFactory("sluice-link"),
            NioIoHandler.newFactory());
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);

    /**
     * Gives the port.
     *
     * @throws Refusal if the address cannot be had
     */
    @SuppressWarnings("FutureReturnValueIgnored") // these only keep count
    int listen(Listener listener, Consumer<Channel> accept) {
        AtomicInteger open = new AtomicInteger();
        ChannelFuture binding = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(listener.acceptThrottle().get())
                .option(ChannelOption.SO_RCVBUF, RECEIVE_BYTES)
                .childOption(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new ReadSizes(relayed::isFull))
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.closeFuture().addListener(closed -> open.decrementAndGet());
                        if (open.incrementAndGet() > listener.maxSockets()) {
                            log.warn(
                                    "cluster_too_many_sockets",
                                    () -> "One was closed unread at " + listener.setting() + ".");
                            channel.close();
                        } else {
                            channel.eventLoop().execute(() -> accept.accept(channel));
                        }
                    }
                })
                .bind(listener.bind())
                .awaitUninterruptibly();
        if (!binding.isSuccess()) {
            throw Refusal.badField(
                    listener.setting(),
                    "cannot listen on "
                            + Addresses.write(
                                    listener.bind().getHostString(),
                                    listener.bind().getPort()) + ": "
                            + binding.cause().getMessage()
                            + ". Stop whatever has that port, or choose another address.");
        }
        return ((InetSocketAddress) binding.channel().localAddress()).getPort();
    }

    /** Completes on that event loop. */
    CompletableFuture<Channel> connect(EventLoop loop, InetSocketAddress address) {
        CompletableFuture<Channel> connected = new CompletableFuture<>();
        ChannelFuture connecting = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_WITHIN_MS)
                .option(ChannelOption.SO_RCVBUF, RECEIVE_BYTES)
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.RECVBUF_ALLOCATOR, new ReadSizes(relayed::isFull))
                .option(ChannelOption.TCP_NODELAY, true)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(address);
        connecting.addListener(done -> {
            if (done.isSuccess()) {
                connected.complete(connecting.channel());
            } else {
                connected.completeExceptionally(done.cause());
            }
        });
        return connected;
    }

    EventLoop anyLoop() {
        return loops.next();
    }

    @Override
    public void close() {
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
