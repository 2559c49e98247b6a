package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import sluice.mqtt.connection.Rate;

class AcceptThrottleTest {
    @Test
    void aListenerOverItsRateStopsAcceptingUntilItHasEarnedAnother() {
        EmbeddedChannel listening = new EmbeddedChannel();
        listening.freezeTime();
        listening.pipeline().addLast(new AcceptThrottle(new Rate(2, 1000), InstantSource.fixed(Instant.EPOCH)));
        listening.writeInbound("first");
        assertThat(listening.config().isAutoRead()).isTrue();
        listening.writeInbound("second");
        assertThat(listening.inboundMessages()).containsExactly("first", "second");
        listening.advanceTimeBy(499, TimeUnit.MILLISECONDS);
        listening.runPendingTasks();
        assertThat(listening.config().isAutoRead()).isFalse();
        listening.advanceTimeBy(1, TimeUnit.MILLISECONDS);
        listening.runPendingTasks();
        assertThat(listening.config().isAutoRead()).isTrue();
    }
}
