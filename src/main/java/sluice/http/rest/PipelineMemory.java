package sluice.http.rest;

import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import sluice.memory.Account;
import sluice.memory.MemoryPool;
import sluice.setting.ThrottledLog;

/**
 * Charges each request that arrives before the reply to an earlier one has been written out, until its own has. One
 * read can hold thousands of them. Replies keep their order, so one that has no room can be refused only by closing.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
public final class PipelineMemory extends ChannelDuplexHandler {
    /** For the decoded request, and then for a small reply. */
    private static final int REQUEST_BYTES = 600;

    private static final int HEADER_BYTES = 100;

    private final Channel channel;
    private final Account account;
    private final ThrottledLog log;

    /** What each request whose reply is unwritten has been charged, the oldest first. */
    private final Deque<Long> charges = new ArrayDeque<>(2);

    private boolean refused;

    public PipelineMemory(Channel channel, MemoryPool pool, ThrottledLog log) {
        this.channel = channel;
        this.log = log;
        account = pool.open(() -> {}, () -> RequestMemory.hangUp(channel));
        channel.closeFuture().addListener(closed -> account.close());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object part) {
        if (part instanceof HttpRequest) {
            charges.add(0L);
        }
        if (!refused && charges.size() > 1) {
            charge(weight(part));
        }
        if (refused) {
            ReferenceCountUtil.release(part);
        } else {
            context.fireChannelRead(part);
        }
    }

    private void charge(long bytes) {
        if (bytes == 0 || account.takeOrRefuse(bytes)) {
            charges.add(charges.removeLast() + bytes);
            account.awaitPeer();
            return;
        }
        refused = true;
        log.warn(
                "http_connection_closed",
                () -> "The memory for pipelined requests is full. Send fewer ahead, or raise -Xmx in JAVA_OPTS.");
        RequestMemory.hangUp(channel);
    }

    private static long weight(Object part) {
        long bytes = part instanceof HttpContent body ? body.content().readableBytes() : 0;
        if (part instanceof HttpRequest request) {
            bytes += REQUEST_BYTES + request.uri().length();
            for (Map.Entry<String, String> header : request.headers()) {
                bytes += HEADER_BYTES
                        + header.getKey().length()
                        + header.getValue().length();
            }
        }
        return bytes;
    }

    @Override
    public void write(ChannelHandlerContext context, Object part, ChannelPromise promise) {
        boolean interim =
                part instanceof HttpResponse head && head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
        boolean endsReply = part instanceof LastHttpContent && !interim;
        context.write(part, endsReply ? promise.unvoid().addListener(written -> replyWritten()) : promise);
    }

    private void replyWritten() {
        Long bytes = charges.poll();
        if (bytes != null && account.held() > 0) {
            account.release(bytes);
            account.peerMoved();
        }
    }
}
