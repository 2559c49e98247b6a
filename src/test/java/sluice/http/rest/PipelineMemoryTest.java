package sluice.http.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryUsage;
import sluice.memory.MemoryUse;
import sluice.setting.ThrottledLog;

class PipelineMemoryTest {
    private final MemoryBudget budget = new MemoryBudget(1 << 20, 1 << 20);

    private EmbeddedChannel connect() {
        EmbeddedChannel channel = new EmbeddedChannel();
        ThrottledLog log = new ThrottledLog(InstantSource.fixed(Instant.EPOCH));
        channel.pipeline().addLast(new PipelineMemory(channel, budget.pool(MemoryUse.PIPELINES), log));
        return channel;
    }

    private static void request(EmbeddedChannel channel) {
        channel.writeInbound(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/status"));
    }

    private static void reply(EmbeddedChannel channel, HttpResponseStatus status) {
        channel.writeOutbound(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status));
    }

    private MemoryUsage usage() {
        return budget.usage().stream()
                .filter(pool -> pool.use() == MemoryUse.PIPELINES)
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aPipelinedRequestIsChargedUntilItsFinalReplyIsWritten() {
        EmbeddedChannel channel = connect();
        request(channel);
        assertThat(usage().usedBytes()).isZero();
        request(channel);
        reply(channel, HttpResponseStatus.OK);
        reply(channel, HttpResponseStatus.CONTINUE);
        assertThat(usage().usedBytes()).isPositive();
        reply(channel, HttpResponseStatus.OK);
        assertThat(usage().usedBytes()).isZero();
    }

    @Test
    void aConnectionThatPipelinesPastThePoolIsClosedAndGivesItBack() {
        EmbeddedChannel channel = connect();
        for (int sent = 0; sent < 1000 && channel.isOpen(); sent++) {
            request(channel);
            assertThat(usage().usedBytes()).isLessThanOrEqualTo(usage().limitBytes());
        }
        assertThat(channel.isOpen()).isFalse();
        assertThat(usage().refused()).isOne();
        assertThat(usage().usedBytes()).isZero();
    }
}
