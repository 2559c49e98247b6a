package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.queue.delivery.MessageId;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.ShardId;
import sluice.simulation.Simulation;
import sluice.testing.Logged;

class AdmissionTest {
    private final Simulation sim = new Simulation();

    private QueueTotals totals() {
        return sim.queue().snapshot().totals();
    }

    @Test
    void aResendIsADuplicateUntilTheWindowEnds() {
        sim.createQueue("dedupe.window = 1h");
        MessageId first = sim.publishFrom("a", "{\"seq\":0}").id();
        sim.crash();
        sim.jump(3_599_999);
        assertThat(sim.publishFrom("a", "{\"seq\":0}").id()).isEqualTo(first);
        sim.jump(1);
        assertThat(sim.publishFrom("a", "{\"seq\":0}").id()).isNotEqualTo(first);
        assertThat(totals()).isEqualTo(new QueueTotals(2, 1, 0, 0, 0, 0, 0, 0, 0, 0));
    }

    @Test
    void aDuplicateInTheSameBatchIsCaught() {
        sim.createQueue("dedupe {}");
        sim.publish("{\"msg_id\":\"7\"}", "{\"msg_id\":\"7\"}");
        assertThat(sim.drain()).hasSize(1);
    }

    @Test
    void theDefaultIdKeepsDevicesApart() {
        sim.createQueue("dedupe {}");
        sim.publishFrom("a", "{\"seq\":1}");
        sim.publishFrom("b", "{\"seq\":1}");
        sim.publishFrom("a", "{\"device_id\":\"m7\",\"msg_id\":\"x\",\"seq\":1}");
        sim.publishFrom("b", "{\"device_id\":\"m7\",\"msg_id\":\"x\",\"seq\":1}");
        assertThat(sim.subscribe("w").received)
                .extracting(delivery -> delivery.stored().dedupeId())
                .containsExactly("a:1", "b:1", "m7:x", "m7:x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"msg_id\":1}", "{\"seq\":1,\"device_id\":\"m7\"}"})
    void differentSendersOrTopicsAreNeverDuplicatesByDefault(String payload) {
        sim.createQueue("dedupe.on_conflict = drop");
        List<Message> messages = List.of(
                Simulation.message("a", "t/1", payload, null),
                Simulation.message("a", "t/2", payload, null),
                Simulation.message("b", "t/1", payload, null));
        assertThat(messages.stream().map(sim::publish)).noneMatch(EnqueueResult::duplicate);
        sim.crash();
        assertThat(messages.stream().map(sim::publish).toList())
                .allMatch(EnqueueResult::duplicate)
                .extracting(result -> result.id().offset())
                .containsExactly(0L, 1L, 2L);
        assertThat(totals()).isEqualTo(new QueueTotals(3, 3, 0, 0, 0, 0, 0, 0, 0, 0));
    }

    @Test
    void aClientWithoutAnIdOfItsOwnIsKnownByItsUserName() {
        sim.createQueue("dedupe {}");
        byte[] payload = "{\"device_id\":\"m7\",\"seq\":1}".getBytes(StandardCharsets.UTF_8);
        Stream<Boolean> duplicate = Stream.of("ann", "ann", "bob")
                .map(user -> new Sender("assigned-" + sim.random.nextInt(), user, 5, null, 0, user))
                .map(sender -> sim.publish(new Message("t/1", payload, 1, false, sender, MessageProperties.NONE))
                        .duplicate());
        assertThat(duplicate).containsExactly(false, true, false);
    }

    @Test
    void anIdExpressionCountsAcrossSendersAndTopics() {
        sim.createQueue("dedupe.id_expression = \"payload.order\"");
        sim.publish(Simulation.message("a", "t/1", "{\"order\":7}", null));
        assertThat(sim.publish(Simulation.message("b", "t/2", "{\"order\":7}", null))
                        .duplicate())
                .isTrue();
    }

    @Test
    void idsOfTheFirstReleaseStillCountButNotForAnotherTopic() {
        sim.createQueue("");
        String[] stored = {"{\"seq\":0}", "{\"seq\":1,\"v\":1}", "{\"seq\":1,\"v\":2}"};
        sim.publish(stored);
        sim.editQueue("dedupe.window = 1h");
        sim.queue().purge(1, false);
        storeAsFirstRelease("device:0", stored[0], 0, true);
        storeAsFirstRelease("device:1", stored[1], 1, false);
        storeAsFirstRelease("device:1", stored[2], 2, true);
        sim.restartWith(
                Kind.DEDUPE_GENERATIONS.key().putInt(sim.queue().id()).toBytes(),
                new ByteWriter(8).putVar(Simulation.START_MS).toBytes());

        assertThat(sim.publish(Simulation.message("device", "t/2", stored[2], null))
                        .duplicate())
                .isFalse();
        assertThat(sim.publishFrom("device", "{\"seq\":1,\"v\":3}").duplicate()).isFalse();
        sim.crash();
        assertThat(stored)
                .allMatch(payload -> sim.publishFrom("device", payload).duplicate());
        sim.jump(3_600_000);
        assertThat(stored)
                .noneMatch(payload -> sim.publishFrom("device", payload).duplicate());
    }

    /** That release wrote a row for each id, with no origin. An id's earlier payloads had their hash in the key. */
    private void storeAsFirstRelease(String id, String payload, long offset, boolean latest) {
        CRC32C high = new CRC32C();
        CRC32 low = new CRC32();
        high.update(payload.getBytes(StandardCharsets.UTF_8));
        low.update(payload.getBytes(StandardCharsets.UTF_8));
        long hash = high.getValue() << 32 | low.getValue();
        ByteWriter key = Kind.DEDUPE
                .key()
                .putInt(sim.queue().id())
                .putLong(Simulation.START_MS)
                .putText(id);
        sim.restartWith(
                (latest ? key : key.putLong(hash)).toBytes(),
                new ByteWriter(24)
                        .putLong(hash)
                        .putVar(Simulation.START_MS)
                        .putVar(offset)
                        .toBytes());
    }

    @Test
    void anIdWithHalfASurrogatePairIsStillFound() {
        sim.createQueue("dedupe {}");
        sim.publishFrom("a\uD800", "{\"seq\":1}");
        sim.crash();

        assertThat(sim.publishFrom("a\uD800", "{\"seq\":1}").duplicate()).isTrue();
    }

    @Test
    void aRestartedCounterIsAConflictAndEachPayloadIsStillDeduplicated() {
        sim.createQueue("dedupe {}");
        String[] readings = {"{\"seq\":1,\"v\":1}", "{\"seq\":1,\"v\":2}", "{\"seq\":1,\"v\":3}"};
        sim.publish(readings);
        sim.publish(readings);
        assertThat(sim.drain()).containsExactly(readings);
        assertThat(totals()).isEqualTo(new QueueTotals(3, 3, 0, 0, 0, 2, 0, 0, 0, 0));
    }

    @Test
    void aConflictIsDroppedOnRequest() {
        sim.createQueue("dedupe.on_conflict = drop");
        sim.publish("{\"seq\":1,\"v\":1}", "{\"seq\":1,\"v\":2}");
        assertThat(totals()).isEqualTo(new QueueTotals(1, 1, 0, 0, 0, 1, 0, 0, 0, 0));
    }

    @Test
    void aPayloadThatIsNotJsonIsStoredAndIsNeverADuplicate() {
        sim.createQueue("dedupe {}, time_expression = \"payload.ts\"");
        sim.publish("plain", "plain", "", "{\"seq\":");
        assertThat(sim.drain()).containsExactly("plain", "plain", "", "{\"seq\":");
    }

    @Test
    void aCounterThatRisesIsKnownToBeNewWithoutAReadAlsoAfterARestart() {
        sim.shardId = new ShardId(0, ShardId.MAX_SHARDS);
        sim.crash();
        sim.createQueue("dedupe {}");
        sim.publish(IntStream.range(0, 5000)
                .mapToObj(seq -> "{\"seq\":" + seq + "}")
                .toArray(String[]::new));
        assertThat(sim.store.count(Kind.DEDUPE_RUN)).isPositive();
        sim.crash();
        for (int seq = 0; seq < 100; seq++) {
            sim.publish("{\"seq\":" + (5000 + seq) + "}");
            sim.publishFrom("a", "{\"seq\":" + (1000 + seq) + "}");
            sim.publishFrom("b", "{\"seq\":" + seq + "}");
        }
        assertThat(List.of(Kind.DEDUPE, Kind.DEDUPE_LOG, Kind.DEDUPE_RUN)).allMatch(kind -> sim.store.reads(kind) == 0);
    }

    @Test
    void countersInAnyOrderAreCaughtAcrossCrashesAndGenerations() {
        sim.createQueue("dedupe.window = 1m");
        Map<String, Long> storedAtMs = new HashMap<>();
        long duplicates = 0;
        for (int step = 0; step < 3000; step++) {
            String device = "d" + sim.random.nextInt(4);
            String id = List.of("", "", "", "0", "x", "9999999999999999999").get(sim.random.nextInt(6))
                    + (step / 20 + sim.random.nextInt(10));
            if (storedAtMs.getOrDefault(device + id, 0L) > sim.nowMs() - 60_000) {
                duplicates++;
            } else {
                storedAtMs.put(device + id, sim.nowMs());
            }
            sim.publishFrom(device, "{\"msg_id\":\"" + id + "\"}");
            assertThat(totals().duplicates()).as("step %d", step).isEqualTo(duplicates);
            sim.jump(sim.random.nextInt(1000));
            if (sim.random.nextInt(400) == 0) {
                sim.crash();
            }
        }
        assertThat(duplicates).isGreaterThan(500);
    }

    @Test
    void oldDedupeIdsLeaveTheDisk() {
        sim.createQueue("dedupe.window = 10s");
        for (int second = 0; second < 100; second++) {
            sim.publish("{\"seq\":" + second + "}");
            sim.advance(1000);
        }
        assertThat(sim.store.count(Kind.DEDUPE_LOG)).isBetween(10L, 20L);
        sim.advance(10_000);
        assertThat(List.of(Kind.DEDUPE_LOG, Kind.DEDUPE_INDEX)).allMatch(kind -> sim.store.count(kind) == 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"2026-03-02T09:14:00+08:00\"",
                "\"2026-03-02t01:14:00.000z\"",
                "\"2026-03-02 09:14:00\"",
                "\"2026-03-02 09:14:00 +0800\"",
                "1772414040",
                "1772414040000",
                "\"1772414040000\"",
                "1772414040.0",
                "1.77241404E9",
                "\" 1772414040 \""
            })
    void everySpellingOfATimeGivesTheSameEventTime(String written) {
        sim.createQueue("time_expression = \"payload.ts\"");
        sim.publish("{\"ts\":" + written + "}");
        assertThat(sim.queue().log().read(0).eventTimeMs()).isEqualTo(Simulation.START_MS - 60_000);
        assertThat(totals().clockAnomalies()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0",
                "\"1970-01-01T00:00:05Z\"",
                "\"2026-03-02T04:15:00Z\"",
                "\"yesterday\"",
                "null",
                "\"2026-02-30 10:00:00\"",
                "1e99"
            })
    void anUnbelievableTimeIsCountedAndNothingExpires(String written) {
        sim.createQueue("time_expression = \"payload.ts\"");
        sim.editGroup("ttl = 10m");
        sim.publish("{\"ts\":" + written + "}");
        sim.advance(1000);
        assertThat(totals().clockAnomalies()).isOne();
        assertThat(sim.drain()).hasSize(1);
    }

    @Test
    void aFilterKeepsOnlyWhatIsTrueAndCountsItsFailuresApart() {
        sim.createQueue("filter_expression = \"payload.t > 80\", dedupe {}");
        sim.createQueue("name = all");
        String hot = "{\"seq\":1,\"t\":\"81\"}";
        for (String payload : List.of("{\"seq\":1,\"t\":80}", "{}", "{\"t\":nan}", "{\"t\":\"high\"}", hot, hot)) {
            assertThat(sim.publishFrom("device", payload).refusal()).isNull();
        }
        assertThat(sim.drain()).containsExactly(hot);
        assertThat(sim.queues().get("all").snapshot().totals().enqueued()).isEqualTo(6);
        sim.crash();
        assertThat(totals()).isEqualTo(new QueueTotals(1, 1, 0, 0, 0, 0, 0, 0, 4, 2));
        assertThat(totals().matched()).isEqualTo(6);
    }

    @Test
    void aFilterCanKeepWhatItCannotRead() {
        sim.createQueue("filter_expression = \"is_empty(payload.t) or payload.t > 80\"");
        List.of("{\"t\":1}", "not JSON").forEach(sim::publish);
        assertThat(sim.drain()).containsExactly("not JSON");
    }

    @Test
    void shedKeepsItsShareOnlyWhileTheLagIsHigh() {
        sim.createQueue("shed { keep = 0.1, above_lag = 50 }");
        sim.publishMany(150);
        assertThat(totals()).isEqualTo(new QueueTotals(60, 0, 90, 0, 0, 0, 0, 0, 0, 0));
        sim.drain();
        sim.publishMany(10);
        assertThat(totals().enqueued()).isEqualTo(70);
    }

    @Test
    void aRefusalByOneQueueKeepsTheMessageOutOfAll() {
        sim.createQueue("dedupe {}");
        sim.createQueue("name = small, limits { max_shard_message_count = 1, overflow = reject_new }");
        sim.publish("{\"seq\":1}");
        assertThat(sim.publishFrom("device", "{\"seq\":2}").refusal()).isEqualTo("queue small is full");
        assertThat(totals()).isEqualTo(new QueueTotals(1, 0, 0, 0, 1, 0, 0, 0, 0, 0));
        sim.queues().delete("small");
        sim.publish("{\"seq\":2}");
        assertThat(sim.drain()).containsExactly("{\"seq\":1}", "{\"seq\":2}");
    }

    @Test
    void aFillingDiskReclaimsFinishedMessagesThenRefusesAndResumes() {
        sim.createQueue("");
        sim.publish("done");
        sim.drain();
        sim.publish("waiting");
        sim.queues().setFreeBytes(Simulation.MIN_FREE_BYTES + 1);
        assertThat(Logged.during(() -> sim.advance(100))).contains("mq_removed_early queue=q ");
        assertThat(sim.queue().log().messages()).isOne();
        sim.queues().setFreeBytes(Simulation.MIN_FREE_BYTES - 1);
        assertThat(sim.publishFrom("a", "refused").refusal()).contains("storage.min_free");
        sim.advance(100);
        assertThat(sim.drain()).containsExactly("waiting");
        sim.queues().setFreeBytes(Simulation.MIN_FREE_BYTES);
        assertThat(sim.publishFrom("a", "again").refusal()).isNull();
    }

    @Test
    void aFilterThatNoQueuedMessageCanMatchIsRefused() {
        assertThatThrownBy(() -> sim.createQueue("topic_filter = \"$SYS/#\""))
                .hasMessageContaining("would match nothing");
    }
}
