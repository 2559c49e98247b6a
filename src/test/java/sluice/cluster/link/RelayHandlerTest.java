package sluice.cluster.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.Test;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;

class RelayHandlerTest {
    private static final int POOL_BYTES = 8 << 10;

    private final MemoryPool pool = new MemoryBudget(8 * POOL_BYTES, 8 * POOL_BYTES).pool(MemoryUse.SOCKETS);
    private boolean peerReads;

    private EmbeddedChannel stalledSocket() {
        return new EmbeddedChannel(new ChannelOutboundHandlerAdapter() {
            @Override
            public void flush(ChannelHandlerContext context) {
                if (peerReads) {
                    context.flush();
                }
            }
        });
    }

    private static ByteBuf oneByteIn(int capacity) {
        return Unpooled.buffer(capacity).writeByte(1);
    }

    @Test
    void onceThePoolIsFullOnlyRelaysThatAreBehindStopReading() {
        EmbeddedChannel from = new EmbeddedChannel();
        EmbeddedChannel stalled = stalledSocket();
        RelayHandler.join(from, stalled, pool);
        EmbeddedChannel otherFrom = new EmbeddedChannel();
        EmbeddedChannel prompt = new EmbeddedChannel();
        RelayHandler.join(otherFrom, prompt, pool);

        from.writeInbound(oneByteIn(POOL_BYTES / 2));
        assertThat(from.config().isAutoRead()).isTrue();
        from.writeInbound(oneByteIn(POOL_BYTES / 2));
        assertThat(from.config().isAutoRead()).isFalse();

        otherFrom.writeInbound(oneByteIn(100));
        assertThat(prompt.outboundMessages()).hasSize(1);
        assertThat(otherFrom.config().isAutoRead()).isTrue();

        peerReads = true;
        stalled.flush();
        assertThat(stalled.outboundMessages()).hasSize(2);
        assertThat(from.config().isAutoRead()).isTrue();
        assertThat(pool.isCrowded()).isFalse();
    }
}
