package sluice.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.worker.GroupUnderTest.eventually;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.testing.ServerProcess;
import sluice.testing.TestServer;

class SluiceWorkerIT {
    private static TestServer server;

    private final List<SluiceWorker> workers = new ArrayList<>();
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private final CountDownLatch release = new CountDownLatch(1);
    private GroupUnderTest group;

    @BeforeAll
    static void start(@TempDir Path directory) {
        server = TestServer.start(directory, "storage.shards = 2, mqtt.server_keepalive = 5");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void closeWorkers() {
        release.countDown();
        workers.forEach(SluiceWorker::close);
    }

    private SluiceWorker.Builder on(String settings) {
        group = GroupUnderTest.create(server.rest(), settings);
        return another();
    }

    private SluiceWorker.Builder another() {
        return SluiceWorker.on(group.queue()).server("127.0.0.1:" + server.mqttPort());
    }

    private void noteAndHoldSlow(SluiceMessage message) throws InterruptedException {
        seen.add(message.text() + "#" + message.attempt());
        if (message.text().startsWith("slow")) {
            release.await();
        }
    }

    private static String[] numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "'ack':'explicit','format':'envelope'"})
    void whatAHandlerThrowsBecomesTheOutcomeInAnyKindOfGroup(String settings) {
        AtomicBoolean busy = new AtomicBoolean(true);
        workers.add(on(settings)
                .when(IllegalArgumentException.class, SluiceOutcome.REJECT)
                .start(message -> {
                    seen.add(message.text() + "#" + message.attempt());
                    switch (message.text()) {
                        case "fails" -> throw new IOException("down\0" + "温".repeat(70_000));
                        case "error" -> throw new StackOverflowError();
                        case "mapped" -> throw new CompletionException(new NumberFormatException("not a number"));
                        case "named" -> throw SluiceOutcome.REJECT.because("no such customer");
                        case "stale" -> throw SluiceOutcome.IGNORE.because("too old");
                        case "busy" -> {
                            if (busy.getAndSet(false)) {
                                throw SluiceOutcome.BUSY.because("throttled");
                            }
                        }
                        default -> {}
                    }
                }));
        group.publish("好", "fails", "error", "mapped", "named", "stale", "busy");
        group.awaitFigure("/lag", 0);

        assertThat(seen)
                .containsExactlyInAnyOrder(
                        "好#1",
                        "fails#1",
                        "fails#2",
                        "fails#3",
                        "error#1",
                        "error#2",
                        "error#3",
                        "mapped#1",
                        "named#1",
                        "stale#1",
                        "busy#1",
                        "busy#1");
        assertThat(group.figure("/totals/acked")).isEqualTo(2);
        assertThat(group.figure("/totals/ignored")).isOne();
        assertThat(group.dead()).hasSize(4).containsEntry("named", "no such customer");
        assertThat(group.dead().get("fails")).startsWith("java.io.IOException: down 温");
        assertThat(group.dead().get("mapped")).contains("not a number");
    }

    @Test
    void aMessageArrivesWholeAndItsPublisherCannotPoseAsTheServer() {
        List<SluiceMessage> messages = new CopyOnWriteArrayList<>();
        workers.add(on("").start(messages::add));
        byte[] payload = new byte[300_000];
        new Random(1).nextBytes(payload);
        group.publish(
                "/温度",
                payload,
                Map.of("sluice-key", "泵-7", "colour", "red", "sluice-lease", "x", "sluice-ack", "explicit"));
        group.publish("");
        group.awaitFigure("/totals/acked", 2);

        assertThat(messages.get(0))
                .usingRecursiveComparison()
                .ignoringFields("id")
                .isEqualTo(new SluiceMessage("", group.queue() + "/温度", "泵-7", 1, payload, Map.of("colour", "red")));
        assertThat(messages.get(1).key()).isNull();
        assertThat(messages.get(1).payload()).isEmpty();
    }

    @Test
    void aPayloadThatCannotBeMappedIsRejectedWithTheCause() {
        workers.add(on("").start(message -> Integer.valueOf(message.text()), number -> seen.add("n" + number)));
        group.publish("1", "one");
        group.publish("", new byte[] {(byte) 0xFF}, Map.of());
        group.awaitFigure("/lag", 0);

        assertThat(seen).containsExactly("n1");
        assertThat(group.dead()).hasSize(2).containsEntry("/w==", "The payload is not UTF-8 text.");
        assertThat(group.dead().get("one")).contains("cannot be mapped", "NumberFormatException");
    }

    @Test
    void leasesAreRenewedForRunningAndWaitingMessages() {
        workers.add(on("'ack_timeout':'1500ms'").start(this::noteAndHoldSlow));
        group.publish("slow", "behind");
        eventually().until(() -> group.figure("/oldest_age_ms") > 2500);
        release.countDown();
        group.awaitFigure("/totals/acked", 2);

        assertThat(seen).containsExactly("slow#1", "behind#1");
        assertThat(group.errors()).isEmpty();
    }

    @Test
    void leasesAreRenewedForEveryPartOfAQueueHoweverSmallThePrefetch() {
        server.rest().post("/queues", "{'name':'wide','topic_filter':'wide','partitions':2}");
        server.rest().put("/queue/wide/groups/default", "{'ack_timeout':'1500ms'}");
        group = new GroupUnderTest(server.rest(), "wide");
        workers.add(another().prefetch(1).start(this::noteAndHoldSlow));
        IntStream.range(0, 10).forEach(number -> group.publishWithKey("k" + number, "slow" + number));
        eventually().until(() -> group.figure("/oldest_age_ms") > 2500);
        release.countDown();
        eventually().until(() -> seen.size() >= 10);

        assertThat(seen).allMatch(each -> each.endsWith("#1")).doesNotHaveDuplicates();
    }

    @Test
    void everyThreadGetsWorkBeforeAnyHasFinished() {
        workers.add(on("").concurrency(50).start(this::noteAndHoldSlow));
        group.publish(Collections.nCopies(60, "slow").toArray(String[]::new));
        eventually().untilAsserted(() -> assertThat(seen).hasSize(50));
    }

    @Test
    void aSlowMessageHoldsBackNoOtherOutcome() {
        workers.add(on("").concurrency(2).start(this::noteAndHoldSlow));
        group.publish("slow");
        group.publish(numbers(100));
        group.awaitFigure("/totals/acked", 100);
    }

    @Test
    void aHandlerPastItsTimeoutIsInterruptedAndRetried() {
        workers.add(on("").timeout(Duration.ofMillis(100)).start(this::noteAndHoldSlow));
        group.publish("slow", "next");
        group.awaitFigure("/lag", 0);

        assertThat(group.dead().get("slow")).contains("timed out");
        assertThat(group.figure("/totals/acked")).isOne();
    }

    @Test
    void aHandlerThatIgnoresItsTimeoutLosesTheLeasesOfAllThatWaitForIt() {
        CompletableFuture<Boolean> never = new CompletableFuture<>();
        workers.add(on("'ack_timeout':'1s'").timeout(Duration.ofMillis(100)).start(message -> never.join()));
        group.publish("a", "b");
        group.awaitFigure("/inflight", 2);
        workers.add(another().start(this::noteAndHoldSlow));
        try {
            group.awaitFigure("/totals/acked", 2);
        } finally {
            never.complete(true);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aKeyKeepsItsOrderThroughRetriesOnManyThreads(int partitions) {
        Map<String, List<Integer>> byKey = new ConcurrentHashMap<>();
        group = GroupUnderTest.create(server.rest(), partitions, "'order':'per_key'");
        workers.add(another().concurrency(8).start(message -> {
            int number = Integer.parseInt(message.text());
            if (number % 7 == 0 && message.attempt() == 1) {
                throw SluiceOutcome.RETRY.because("not yet");
            }
            byKey.computeIfAbsent(message.key(), key -> new CopyOnWriteArrayList<>())
                    .add(number);
        }));
        IntStream.range(0, 60).forEach(number -> group.publishWithKey("k" + number % 10, "" + number));
        group.awaitFigure("/totals/acked", 60);

        assertThat(byKey.values())
                .hasSize(10)
                .allSatisfy(numbers -> assertThat(numbers).hasSize(6).isSorted());
    }

    @Test
    void workThatOutlivesItsConnectionIsNotRunTwiceOrOvertaken() {
        workers.add(on("'order':'per_key'").clientId("kicked").concurrency(4).start(this::noteAndHoldSlow));
        group.publishWithKey("k", "slow");
        group.publishWithKey("k", "next");
        eventually().until(() -> !seen.isEmpty());
        server.rest().delete("/clients/kicked");
        group.publishWithKey("other", "after");
        group.awaitFigure("/totals/acked", 1);
        group.awaitFigure("/inflight", 1);
        assertThat(seen).containsExactly("slow#1", "after#1");

        release.countDown();
        group.awaitFigure("/totals/acked", 3);
        assertThat(seen).containsExactly("slow#1", "after#1", "next#1");
    }

    @Test
    void aBadMessageInABatchTakesNoGoodOneWithIt() {
        SluiceWorker.Builder builder = on("");
        group.publish(numbers(25));
        group.publish("unmappable");
        List<Integer> sizes = new CopyOnWriteArrayList<>();
        workers.add(builder.startBatches(
                10, Duration.ofSeconds(1), message -> Integer.valueOf(message.text()), batch -> {
                    sizes.add(batch.size());
                    if (batch.contains(3)) {
                        throw new IOException("three");
                    } else if (batch.contains(13)) {
                        throw SluiceOutcome.REJECT.because("thirteen");
                    }
                }));
        group.awaitFigure("/lag", 0);

        assertThat(sizes).startsWith(10).contains(5).allMatch(size -> size <= 10);
        assertThat(group.dead()).containsOnlyKeys("3", "13", "unmappable");
    }

    @Test
    void closingFinishesWhatRunsAndGivesTheRestBackForFree() {
        SluiceWorker worker = on("").start(this::noteAndHoldSlow);
        group.publish("slow", "waiting");
        eventually().until(() -> !seen.isEmpty());
        Thread closing = new Thread(worker::close);
        closing.start();
        eventually().until(() -> closing.getState() == Thread.State.TIMED_WAITING);
        release.countDown();
        eventually().until(() -> !closing.isAlive());
        assertThat(seen).containsExactly("slow#1");

        workers.add(another().start(this::noteAndHoldSlow));
        group.awaitFigure("/totals/acked", 2);
        assertThat(seen).containsExactly("slow#1", "waiting#1");
    }

    @Test
    void aHandlerThatOutlastsTheShutdownSpendsNoAttempt() {
        SluiceWorker worker = on("").shutdownTimeout(Duration.ofMillis(50)).start(this::noteAndHoldSlow);
        group.publish("slow");
        eventually().until(() -> !seen.isEmpty());
        worker.close();
        eventually()
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("sluice-" + group.queue() + "-")));

        workers.add(another().start(message -> seen.add("again#" + message.attempt())));
        group.awaitFigure("/totals/acked", 1);
        assertThat(seen).containsExactly("slow#1", "again#1");
    }

    @Test
    void aMissingGroupIsReportedAndJoinedOnceItExists() {
        SluiceWorker worker = on("").group("billing").events(noting()).start(message -> {});
        workers.add(worker);
        eventually()
                .untilAsserted(() -> assertThat(seen)
                        .singleElement()
                        .asString()
                        .contains("true", "@billing", "no such queue or group"));
        assertThat(worker.isConnected()).isFalse();
        server.rest().post("/queue/" + group.queue() + "/groups", "{'name':'billing'}");
        eventually().until(worker::isConnected);
    }

    @Test
    void theHttpPortIsNamedAsTheMistake() {
        workers.add(on("").server(server.url().replace("http://", ""))
                .events(noting())
                .start(message -> {}));
        eventually().untilAsserted(() -> assertThat(seen).first().asString().contains("not an MQTT port"));
        assertThatThrownBy(() -> another().server(server.url()).start(message -> {}))
                .hasMessageContaining("MQTT port");
        assertThatThrownBy(() -> SluiceWorker.on("shop/#")).hasMessageContaining("not the name of a queue");
    }

    private WorkerEvents noting() {
        return new WorkerEvents() {
            @Override
            public void disconnected(String why, boolean refused) {
                seen.add(refused + " " + why);
            }
        };
    }

    @Test
    void nothingIsLostWhenTheServerIsKilled(@TempDir Path directory) {
        try (ServerProcess process = ServerProcess.start(directory, "")) {
            group = GroupUnderTest.create(process.rest(), "");
            group.publish(numbers(300));
            workers.add(SluiceWorker.on(group.queue())
                    .server("127.0.0.1:" + process.mqttPort())
                    .concurrency(4)
                    .start(message -> {
                        if (seen.size() >= 100) {
                            release.await();
                        }
                        seen.add(message.text());
                    }));
            eventually().until(() -> seen.size() >= 100);
            process.restart();
            release.countDown();
            group.awaitFigure("/totals/acked", 300);
            assertThat(Set.copyOf(seen)).isEqualTo(Set.of(numbers(300)));
        }
    }
}
