package sluice.engine.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.engine.Engine;
import sluice.engine.metadata.Ban;
import sluice.engine.rpc.Shards;
import sluice.record.Kind;
import sluice.simulation.Simulation;
import sluice.store.MemoryStore;

class BansTest {
    private final AtomicLong nowMs = new AtomicLong(Simulation.START_MS);
    private final MemoryStore disk = new MemoryStore();
    private final Engine engine = Engine.open(
            1,
            shard -> disk,
            () -> Long.MAX_VALUE,
            new EngineSettings(() -> Instant.ofEpochMilli(nowMs.get()), ZoneOffset.UTC, 0));

    @AfterEach
    void stop() {
        engine.close();
    }

    private CompletableFuture<Void> ban(int number) {
        Ban.Target target = Ban.Target.parse(Ban.As.USERNAME, "%01000d".formatted(number));
        return engine.bans().add(new Ban(target, "test", "", nowMs.get(), nowMs.get() + 1000), "test");
    }

    @Test
    void aBanBeyondTheLimitIsRefusedUntilOthersHaveEnded() {
        Shards.all(IntStream.range(0, Bans.MAX_CHARS / 1000).mapToObj(this::ban).toList())
                .join();
        assertThatThrownBy(() -> ban(-1).join()).hasMessageContaining("There may be 10000 bans");
        String name = "%01000d".formatted(7);
        nowMs.addAndGet(999);
        assertThat(engine.clients().refusesAsBanned("any", name, "127.0.0.1")).isTrue();
        assertThat(engine.clients().refusesAsBanned(name, "", "127.0.0.1")).isFalse();
        nowMs.addAndGet(1);
        assertThat(engine.clients().refusesAsBanned("any", name, "127.0.0.1")).isFalse();

        // A shard reads the clock once a turn.
        engine.clients().stats().join();
        ban(-1).join();
        assertThat(disk.count(Kind.BAN)).isOne();
    }
}
