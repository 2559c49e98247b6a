package sluice.cluster.link;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetSocketAddress;
import java.util.function.Supplier;

/**
 * An address at which a node takes clients, whatever its role.
 *
 * @param name such as {@code tcp.default}
 * @param setting the config key of its address
 * @param acceptThrottle makes the handler for the listening socket
 */
public record Listener(
        String name, String setting, InetSocketAddress bind, int maxSockets, Supplier<ChannelHandler> acceptThrottle) {

    /** One that accepts as fast as it can. */
    public Listener(String name, String setting, InetSocketAddress bind, int maxSockets) {
        this(name, setting, bind, maxSockets, ChannelInboundHandlerAdapter::new);
    }

    boolean isLoopback() {
        return bind.getAddress().isLoopbackAddress();
    }
}
