package sluice.queue.pacing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Outcome;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class SharedLimitTest {
    private final Simulation sim = new Simulation();
    private final List<Long> timesMs = new ArrayList<>();
    private final Map<String, Integer> counts = new HashMap<>();

    private void queue(String name, String queueSettings, String groupSettings, int messages) {
        sim.queues()
                .create(QueueSpec.parse(
                        Simulation.json("name = %s, topic_filter = %s, is_lastvalue = false\n%s"
                                .formatted(name, name, queueSettings)),
                        ""));
        sim.queues()
                .updateGroup(
                        name,
                        GroupSpec.parse(
                                name, Simulation.json("name = default, rate_limit.shared = p\n" + groupSettings), ""));
        publish(name, "1", messages);
    }

    private void publish(String queue, String payload, int messages) {
        for (int i = 0; i < messages; i++) {
            sim.offer(Simulation.message("device", queue, payload, "one key"));
        }
        sim.settle();
    }

    /** Answers each delivery after that long. */
    private TestConsumer worker(String queue, long takesMs) {
        TestConsumer consumer = new TestConsumer(sim, queue);
        return consumer.handling(delivery -> {
            timesMs.add(sim.nowMs());
            counts.merge(queue, 1, Integer::sum);
            sim.after(takesMs, () -> consumer.say(delivery, Outcome.ACK, ""));
        });
    }

    private void busy(String name, String queueSettings, String groupSettings, int messages, long takesMs) {
        queue(name, queueSettings, groupSettings, messages);
        worker(name, takesMs).subscribe(name, 65_535);
    }

    private int mostIn(long spanMs) {
        int most = 0;
        for (int first = 0, last = 0; last < timesMs.size(); last++) {
            while (timesMs.get(first) + spanMs <= timesMs.get(last)) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }

    /** Counts only what follows the first burst. */
    private void measure(long warmUpMs, long ms) {
        sim.advance(warmUpMs);
        counts.clear();
        sim.advance(ms);
    }

    private int count(String queue) {
        return counts.getOrDefault(queue, 0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate = 20, algorithm = sliding_window                  | 20       | 1000  | 20
            rate = 20, algorithm = leaky_bucket                    | 20       | 1000  | 21
            rate = 20, burst = 1                                   | 20       | 1000  | 21
            rate = 20                                              | 20       | 1000  | 40
            rate = 0.016667, algorithm = sliding_window, window=1m | 0.016667 | 60000 | 1
            rate = 0.016666                                        | 0.016666 | 60000 | 1
            rate = 5000, algorithm = sliding_window                | 5000     | 1000  | 5000
            rate = 5000, algorithm = leaky_bucket                  | 5000     | 1000  | 5251
            """)
    void groupsShareEvenlyAndNeverExceedTheLimit(String limit, double rate, long spanMs, int most) {
        sim.defineLimit("p", limit);
        int total = rate < 1 ? 60 : rate < 100 ? 600 : 15_000;
        busy("a", "", "prefetch = 1000", total, 1);
        busy("b", "", "", total, 1);
        busy("c", "", rate < 100 ? "prefetch = 1" : "prefetch = 64", total, 1);

        measure(2 * spanMs, Math.round(total * 1000 / rate));

        assertThat(mostIn(spanMs)).isLessThanOrEqualTo(most);
        assertThat(count("a") + count("b") + count("c")).isGreaterThanOrEqualTo(total * 95 / 100);
        assertThat(counts.values()).allSatisfy(each -> assertThat(each).isCloseTo(total / 3, within(total / 50)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"token_bucket", "leaky_bucket", "sliding_window"})
    void theUrgentAreServedFirstEvenOneAtATime(String algorithm) {
        sim.defineLimit("p", "rate = 20, algorithm = " + algorithm);
        busy("bulk", "priority_expression = \"5\"", "", 1000, 1);
        busy("codes", "priority_expression = \"1\"", "prefetch = 1", 300, 20);

        measure(2000, 10_000);
        assertThat(count("bulk")).isZero();
        assertThat(count("codes")).isGreaterThanOrEqualTo(190);

        measure(6000, 10_000);
        assertThat(count("bulk")).isGreaterThanOrEqualTo(190);
    }

    @Test
    void urgentMessagesThatCannotGoWinNoPermitsForTheirGroupsOthers() {
        sim.defineLimit("p", "rate = 20, burst = 1");
        queue("mixed", "priority_expression = payload", "key_rate_limit { count = 1, per = 1h }", 1);
        for (int i = 0; i < 300; i++) {
            sim.offer(Simulation.message("device", "mixed", "5", null));
        }
        worker("mixed", 1).subscribe("mixed", 65_535);
        busy("plain", "", "", 300, 1);
        sim.produce(50, 6000, number -> publish("mixed", "1", 1));
        measure(1000, 5000);

        assertThat(count("mixed")).isZero();
        assertThat(count("plain")).isGreaterThanOrEqualTo(95);
    }

    @Test
    void aGroupsUrgentMessagesDoNotCarryItsOthersAhead() {
        sim.defineLimit("p", "rate = 1000");
        queue("mixed", "priority_expression = payload", "", 0);
        publish("mixed", "5", 5000);
        worker("mixed", 1).subscribe("mixed", 65_535);
        busy("plain", "", "", 8000, 1);
        sim.produce(50, 6000, number -> publish("mixed", "1", 1));

        measure(1000, 5000);

        assertThat(count("mixed")).isCloseTo(250, within(5));
        assertThat(count("plain")).isGreaterThan(4600);
    }

    @ParameterizedTest
    @CsvSource({"20, 200, token_bucket", "20, 200, leaky_bucket", "2, 3000, token_bucket", "1000, 10, sliding_window"})
    void whatASlowUrgentGroupLeavesGoesToTheOthers(int rate, long takesMs, String algorithm) {
        sim.defineLimit("p", "rate = " + rate + ", algorithm = " + algorithm);
        busy("slow", "priority_expression = \"1\"", "prefetch = 1", 3000, takesMs);
        busy("bulk", "", "", 25 * rate, 1);

        measure(2000, 20_000);

        assertThat(count("slow")).isGreaterThan((int) (20_000 / takesMs / 2));
        assertThat(count("slow") + count("bulk")).isGreaterThanOrEqualTo(19 * rate);
    }

    @ParameterizedTest
    @ValueSource(strings = {"order = per_key", "key_rate_limit { count = 1, per = 1h }", "paused = true"})
    void aGroupWhoseMessagesAreHeldForAnotherReasonTakesNoTurns(String hold) {
        sim.defineLimit("p", "rate = 2, burst = 1");
        busy("held", "priority_expression = \"1\"", hold, 10, 1_000_000);
        busy("bulk", "", "", 100, 1);

        measure(2000, 20_000);

        assertThat(count("bulk")).isEqualTo(40);
    }

    @Test
    void aGroupsOwnRateHoldsAsWell() {
        sim.defineLimit("p", "rate = 20");
        busy("capped", "", "rate_limit.rate = 2", 100, 1);
        busy("bulk", "", "", 400, 1);

        measure(2000, 10_000);

        assertThat(count("capped")).isCloseTo(20, within(1));
        assertThat(count("bulk")).isCloseTo(180, within(2));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate = 0.016667, algorithm = sliding_window, window = 1m | 60000 | 1  | 9000 | 0
            rate = 0.016666                                          | 60000 | 1  | 9000 | 0
            rate = 20, algorithm = sliding_window                    | 1000  | 20 | 3000 | 0
            rate = 20, algorithm = sliding_window                    | 1000  | 20 | 3000 | 1500
            """)
    void crashesNeitherRefillTheLimitNorStopIt(String limit, long spanMs, int most, int crashWithinMs, long aheadMs) {
        sim.defineLimit("p", limit);
        queue("a", "", "", 5000);
        queue("b", "", "", 5000);
        for (int crashes = 0; crashes < 100; crashes++) {
            worker("a", 0).subscribe("a", 100);
            worker("b", 0).subscribe("b", 100);
            sim.advance(sim.random.nextInt(crashWithinMs));
            sim.restartAfter(0, crashes % 2 * aheadMs);
        }

        assertThat(mostIn(spanMs)).isEqualTo(most);
        assertThat(timesMs.size()).isGreaterThan(5 * most);
    }

    @Test
    void theLimitHoldsHoweverLateRequestsAndGrantsAre() {
        sim.defineLimit("p", "rate = 50, algorithm = sliding_window");
        busy("a", "", "prefetch = 3", 10_000, 70);
        busy("b", "", "", 10_000, 1);
        for (int i = 0; i < 2000; i++) {
            sim.permitDelayMs = sim.random.nextInt(sim.random.nextInt(20) == 0 ? 3000 : 30);
            sim.advance(sim.random.nextInt(100));
        }
        sim.permitDelayMs = 2;

        measure(8000, 10_000);

        assertThat(mostIn(1000)).isEqualTo(50);
        assertThat(count("a") + count("b")).isGreaterThanOrEqualTo(475);
    }

    @Test
    void aChangedLimitTakesEffectAndStillCountsWhatHasGone() {
        sim.defineLimit("p", "rate = 1, algorithm = sliding_window, window = 1m");
        busy("a", "", "", 1000, 1);
        sim.advance(1000);
        sim.defineLimit("p", "rate = 1.5, algorithm = sliding_window, window = 1m");

        sim.advance(50_000);

        assertThat(count("a")).isEqualTo(90);
    }

    @Test
    void aPullThatDoesNotWaitStillGetsAFullBatch() {
        sim.defineLimit("p", "rate = 100");
        queue("a", "", "", 100);
        TestConsumer pull = new TestConsumer(sim, "puller");

        sim.queues().group("a", "default").pull(pull, "puller", "", 10, 0);
        sim.advance(10);

        assertThat(pull.received).hasSize(10);
    }

    @Test
    void aSinkGetsItsShare() {
        sim.defineLimit("p", "rate = 200");
        queue("a", "", "sink = s, batch.size = 10", 3000);
        worker("a", 30).as(ConsumerProfile.Type.SINK).subscribe("a", 65_535);
        busy("b", "", "", 3000, 1);

        measure(2000, 10_000);

        assertThat(counts.values())
                .hasSize(2)
                .allSatisfy(each -> assertThat(each).isCloseTo(1000, within(20)));
    }

    @Test
    void usageNamesWhoTakesTheLimitAndWhoWaitsAndForgetsThemAfterwards() {
        sim.defineLimit("p", "rate = 20, burst = 1");
        busy("codes", "priority_expression = \"1\"", "", 300, 1);
        busy("bulk", "", "", 10, 1);

        sim.advance(12_000);
        LimitUsage usage = sim.queues().limits().usage().get(0);
        assertThat(usage.rate()).isCloseTo(20, within(0.5));
        assertThat(usage.groups().get(0).queue()).isEqualTo("codes");
        assertThat(usage.groups().get(1)).isEqualTo(new LimitUsage.ByGroup("bulk", "default", 0, 3, true));

        sim.advance(30_000);
        usage = sim.queues().limits().usage().get(0);
        assertThat(usage.groups()).isEmpty();
        assertThat(usage.used()).isEqualTo(310);
    }

    @Test
    void aGroupWhoseLimitIsUnknownGetsNothingUntilItIsDefined() {
        busy("a", "", "", 5, 1);
        sim.advance(5000);
        assertThat(count("a")).isZero();

        sim.defineLimit("p", "rate = 20");
        sim.advance(1000);
        assertThat(count("a")).isEqualTo(5);
    }

    @Test
    void aFieldThatWouldHaveNoEffectIsRefused() {
        sim.createQueue("");

        assertThatThrownBy(() -> sim.editGroup("rate_limit { shared = p, burst = 5 }"))
                .hasMessageContaining("rate_limit.burst: applies only beside a rate");
        assertThatThrownBy(() -> sim.defineLimit("p", "rate = 1, shared = q"))
                .hasMessageContaining("cannot name another");
    }
}
