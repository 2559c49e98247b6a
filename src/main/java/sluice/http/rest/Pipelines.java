package sluice.http.rest;

import io.netty.channel.ChannelHandlerContext;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.impl.HttpServerConnection;

/**
 * The one place that uses a class internal to Vert.x, whose public API gives no way to a connection's Netty pipeline. That
 * is needed to read pipelined webhook requests ahead of their turn, to time headers that arrive slowly, and
 * to close a connection without waiting for its unwritten bytes.
 */
public final class Pipelines {
    private Pipelines() {}

    /** Where Vert.x's own handler stands in the pipeline. */
    public static ChannelHandlerContext vertxHandlerOf(HttpConnection connection) {
        return ((HttpServerConnection) connection).channelHandlerContext();
    }
}
