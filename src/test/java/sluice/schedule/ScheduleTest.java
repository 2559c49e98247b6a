package sluice.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import sluice.message.Due;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.message.TopicFilter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;
import sluice.simulation.Simulation;
import sluice.store.BufferedRecords;
import sluice.store.MemoryStore;

class ScheduleTest {
    private static final long MINUTE = 60_000;
    private static final long HOUR = 60 * MINUTE;
    private static final long YEAR = 365 * 24 * HOUR;

    private final MemoryStore store = new MemoryStore();
    private long nowMs = Simulation.START_MS;
    private long clockErrorMs;
    private long bootedAtMs;
    private BufferedRecords records;
    private ShardClock clock;
    private Schedule schedule;

    ScheduleTest() {
        crash();
    }

    private void crash() {
        records = new BufferedRecords(store);
        clock = new ShardClock(
                () -> Instant.ofEpochMilli(nowMs + clockErrorMs),
                () -> Instant.ofEpochMilli(nowMs - bootedAtMs),
                records);
        schedule = new Schedule(records, clock);
    }

    private void reboot(long downtimeMs, long errorMs) {
        nowMs += downtimeMs;
        bootedAtMs = nowMs;
        clockErrorMs = errorMs;
        crash();
    }

    private void commit() {
        schedule.save();
        clock.save(true);
        store.commit(records.seal());
        records.committed();
    }

    private void advance(long ms) {
        nowMs += ms;
        clock.advance();
        commit();
    }

    private void setClockError(long ms) {
        clockErrorMs = ms;
        advance(0);
    }

    private ScheduledMessage add(String payload, Due due) {
        return add(payload, null, due);
    }

    private ScheduledMessage add(String payload, String key, Due due) {
        return schedule.add(Simulation.message("device", "t/" + payload, payload, key), due);
    }

    private static List<String> payloads(List<ScheduledMessage> messages) {
        return messages.stream()
                .map(each -> new String(each.message().payload(), UTF_8))
                .toList();
    }

    private List<String> release() {
        return release(payload -> false);
    }

    /** Publishes as the shard would: only while the schedule asks for it. */
    private List<String> release(Predicate<String> refuses) {
        List<String> published = new ArrayList<>();
        while (schedule.wakeAtMs() <= clock.nowMs()) {
            Schedule.Page page = schedule.claim();
            commit();
            if (page != null) {
                List<String> payloads = payloads(page.messages());
                Map<Integer, Schedule.Refused> refused = new HashMap<>();
                for (int i = 0; i < payloads.size(); i++) {
                    if (refuses.test(payloads.get(i))) {
                        refused.put(i, new Schedule.Refused("The queue is full.", Records.NO_VALUE));
                    } else {
                        published.add(payloads.get(i));
                    }
                }
                schedule.finish(page.sequence(), refused);
                commit();
            }
        }
        return published;
    }

    private List<String> releaseAfter(long ms) {
        advance(ms);
        return release();
    }

    private List<String> list(String key, String topic, int limit) {
        List<ScheduledMessage> all = new ArrayList<>();
        for (Schedule.Cursor from = Schedule.Cursor.START; from != null; ) {
            Schedule.Listing page = schedule.list(key, topic == null ? null : TopicFilter.parse(topic), from, limit);
            assertThat(page.messages()).hasSizeLessThanOrEqualTo(limit);
            all.addAll(page.messages());
            from = page.next();
        }
        assertThat(all).isSortedAccordingTo(Comparator.comparing(ScheduledMessage::deliverAtMs));
        return payloads(all);
    }

    private long cancel(String key) {
        long cancelled = 0;
        for (Schedule.Cursor from = Schedule.Cursor.START; from != null; ) {
            Schedule.Cancellation slice = schedule.cancel(key, from);
            cancelled += slice.cancelled();
            from = slice.next();
        }
        return cancelled;
    }

    private void assertNothingIsStored() {
        commit();
        assertThat(List.of(Kind.SCHEDULED, Kind.SCHEDULED_KEY, Kind.SCHEDULED_CLAIM))
                .map(store::count)
                .containsOnly(0L);
    }

    @Test
    void aMessageComesAtItsTimeAndNotAMillisecondSooner() {
        assertThat(add("at", "k", Due.at(nowMs + MINUTE)).deliverAtMs()).isEqualTo(nowMs + MINUTE);
        assertThat(add("after", Due.after(MINUTE)).deliverAtMs()).isEqualTo(nowMs + MINUTE);

        assertThat(releaseAfter(MINUTE - 1)).isEmpty();
        assertThat(schedule.wakeAtMs()).isEqualTo(clock.nowMs() + 1);
        assertThat(releaseAfter(1)).containsExactly("at");
        assertThat(releaseAfter(1)).containsExactly("after");
        assertThat(schedule.totals()).isEqualTo(new ScheduleTotals(2, 2, 0, 0, 0, 0, "", ""));
        assertNothingIsStored();
    }

    @Test
    void aTimeThatHasPassedMeansNowInTheOrderOfArrival() {
        assertThat(add("first", Due.at(nowMs - MINUTE)).deliverAtMs()).isEqualTo(nowMs);
        add("second", Due.at(nowMs - HOUR));

        assertThat(release()).containsExactly("first", "second");
    }

    @Test
    void aMessageKeepsAllThatExpressionsAndDeduplicationSee() {
        Message sent = new Message(
                "t/1",
                new byte[] {-1},
                2,
                true,
                new Sender("c", "u", 5, "10.0.0.1", 4000, "ops"),
                MessageProperties.NONE,
                "upstream",
                null);
        schedule.add(sent, Due.at(0));
        commit();
        crash();

        assertThat(schedule.claim().messages().get(0).message())
                .usingRecursiveComparison()
                .isEqualTo(sent);
    }

    @Test
    void aClockThatIsAYearAheadForThreeSecondsReleasesNothingEarly() {
        add("at", Due.at(nowMs + HOUR));
        add("after", Due.after(HOUR));
        add("soon", Due.at(nowMs + 1000));
        setClockError(YEAR);
        add("at, meanwhile", Due.at(nowMs + HOUR));
        add("after, meanwhile", Due.after(HOUR));

        assertThat(releaseAfter(3000)).containsExactly("soon");
        setClockError(0);
        assertThat(releaseAfter(HOUR - 3001)).isEmpty();
        assertThat(releaseAfter(2)).containsExactly("at", "after", "at, meanwhile", "after, meanwhile");
    }

    @Test
    void aRestartDoesNotConfirmAJump() {
        add("at", Due.at(nowMs + HOUR));
        setClockError(YEAR);
        advance(1000);
        crash();
        assertThat(releaseAfter(1000)).isEmpty();
        reboot(5000, YEAR);
        assertThat(releaseAfter(1000)).isEmpty();
        reboot(5000, 0);

        assertThat(releaseAfter(HOUR - 13_001)).isEmpty();
        assertThat(releaseAfter(1)).containsExactly("at");
    }

    @Test
    void aClockThatIsSetForGoodMovesTimesAndNotDelays() {
        add("at", Due.at(nowMs + HOUR));
        add("after", Due.after(HOUR));
        setClockError(2 * HOUR);
        assertThat(releaseAfter(29_000)).isEmpty();
        assertThat(releaseAfter(1000)).containsExactly("at");

        add("at again", Due.at(nowMs + 2 * HOUR + MINUTE));
        setClockError(-2 * HOUR);
        assertThat(releaseAfter(HOUR - 30_000)).isEmpty();
        assertThat(releaseAfter(1)).containsExactly("after");
        assertThat(releaseAfter(3 * HOUR)).isEmpty();
        assertThat(releaseAfter(2 * MINUTE)).containsExactly("at again");
    }

    @Test
    void aStepBackThatIsTooSmallToBeAJumpStillCounts() {
        add("at", Due.at(nowMs + MINUTE));
        setClockError(-500);

        assertThat(releaseAfter(MINUTE + 499)).isEmpty();
        assertThat(releaseAfter(1)).containsExactly("at");
    }

    @Test
    void downtimeCountsOnceTheClockHasHeldButNotForADelayThatBeganAfterIt() {
        add("after", Due.after(HOUR));
        add("at", Due.at(nowMs + 30 * MINUTE));
        add("later", Due.at(nowMs + 90 * MINUTE));
        commit();
        reboot(2 * HOUR, 0);
        add("new and short", Due.after(1000));
        add("new", Due.after(HOUR));

        assertThat(releaseAfter(1001)).containsExactly("new and short");
        assertThat(releaseAfter(29_000)).containsExactly("at", "after", "later");
        assertThat(releaseAfter(HOUR - 30_001)).isEmpty();
        assertThat(releaseAfter(1)).containsExactly("new");
    }

    @Test
    void aStartUnderAWrongClockReleasesNothingAndDelaysNothing() {
        add("after", Due.after(HOUR));
        add("at", Due.at(nowMs + HOUR));
        commit();
        reboot(MINUTE, YEAR);
        add("meanwhile", Due.after(HOUR - MINUTE));
        assertThat(releaseAfter(MINUTE)).isEmpty();
        setClockError(0);

        assertThat(releaseAfter(HOUR - 2 * MINUTE - 1)).isEmpty();
        assertThat(releaseAfter(2)).containsExactly("after", "at", "meanwhile");
    }

    @Test
    void aClaimOutlastsACrashUnchangedAndCannotBeCancelled() {
        ScheduleId id = add("claimed", "k", Due.at(nowMs)).id();
        Schedule.Page page = schedule.claim();
        add("behind", "k", Due.at(nowMs));
        commit();
        crash();

        assertThat(schedule.cancel(id)).isEqualTo(new Schedule.Cancellation(0, 1, 0, null));
        assertThat(schedule.claim().sequence()).isEqualTo(page.sequence());
        assertThat(payloads(schedule.claim().messages())).containsExactly("claimed");
        assertThat(cancel("k")).isOne();
        schedule.finish(page.sequence(), Map.of());
        schedule.finish(page.sequence(), Map.of());
        assertThat(schedule.totals()).isEqualTo(new ScheduleTotals(2, 1, 1, 0, 0, 0, "", ""));
        assertNothingIsStored();
    }

    @Test
    void aLargePageGoesByOneRangeUnlessAMessageHasArrivedInsideIt() {
        List<Integer> ranges = new ArrayList<>();
        store.afterCommit(batch -> ranges.add(batch.deletedRanges().size()));
        IntStream.range(0, 2000).forEach(i -> add("m" + i, Due.at(nowMs + MINUTE)));
        assertThat(releaseAfter(MINUTE)).hasSize(2000);
        assertThat(ranges).containsOnlyOnce(1);

        IntStream.range(0, 2000).forEach(i -> add("m" + i, Due.at(nowMs)));
        Schedule.Page page = schedule.claim();
        setClockError(-MINUTE);
        add("inside", Due.at(nowMs - 1000));
        schedule.finish(page.sequence(), Map.of());

        assertThat(releaseAfter(MINUTE)).containsExactly("inside");
        assertNothingIsStored();
    }

    @Test
    void aRefusedMessageKeepsItsIdHoldsUpNoOtherAndIsTriedAgain() {
        ScheduleId id = add("full 1", "k", Due.at(nowMs)).id();
        add("full 2", Due.at(nowMs));
        add("free 1", Due.at(nowMs));
        add("free 2", Due.at(nowMs + 10));
        Predicate<String> full = payload -> payload.startsWith("full");

        assertThat(release(full)).containsExactly("free 1");
        advance(5000);
        crash();
        assertThat(release(full)).containsExactly("free 2");
        assertThat(schedule.totals())
                .isEqualTo(new ScheduleTotals(4, 2, 0, 2, 2, 5000, "t/full 2", "The queue is full."));
        assertThat(list("k", null, 10)).containsExactly("full 1");
        assertThat(schedule.cancel(id).cancelled()).isOne();
        assertThat(releaseAfter(Schedule.RETRY_MS - 1)).isEmpty();
        assertThat(releaseAfter(1)).containsExactly("full 2");
        assertNothingIsStored();
    }

    @Test
    void manyOverdueMessagesDoNotHideTheOneBehindThem() {
        IntStream.range(0, 2500).forEach(i -> add("stuck", Due.at(nowMs)));
        add("last", Due.at(nowMs));
        release(payload -> true);
        List<String> published = new ArrayList<>();
        for (int step = 0; step < 15; step++) {
            advance(100);
            published.addAll(release(payload -> payload.equals("stuck")));
        }

        assertThat(published).containsExactly("last");
    }

    @Test
    void aMessageThatAShardHasTakenCannotBeCancelled() {
        ScheduleId id = add("half", Due.at(nowMs)).id();
        schedule.finish(schedule.claim().sequence(), Map.of(0, new Schedule.Refused("full", new byte[] {7})));
        advance(Schedule.RETRY_MS);

        assertThat(schedule.cancel(id)).isEqualTo(new Schedule.Cancellation(0, 0, 1, null));
        assertThat(schedule.claim().messages().get(0).progress()).containsExactly(7);
    }

    @Test
    void listsAreSoonestFirstWhateverThePageSize() {
        add("c", "k", Due.after(3000));
        add("a", "k", Due.at(nowMs + 1000));
        add("d", "kk", Due.at(nowMs + 3000));
        add("b", Due.after(2000));

        for (int limit = 1; limit <= 5; limit++) {
            assertThat(list(null, null, limit)).containsExactly("a", "b", "c", "d");
            assertThat(list("k", null, limit)).containsExactly("a", "c");
            assertThat(list(null, "t/#", limit)).containsExactly("a", "b", "c", "d");
            assertThat(list("k", "t/c", limit)).containsExactly("c");
        }
    }

    @Test
    void largeMessagesComeInSmallPagesAndStillInOrder() {
        for (int i = 0; i < 20; i++) {
            Message large =
                    new Message("t/" + i, new byte[300_000], 1, false, Sender.named("c"), MessageProperties.NONE);
            schedule.add(large, i < 15 ? Due.after(i) : Due.at(nowMs + i));
        }
        advance(100);
        List<String> topics = new ArrayList<>();
        for (Schedule.Page page = schedule.claim(); page != null; page = schedule.claim()) {
            assertThat(page.messages()).hasSizeLessThan(6);
            page.messages().forEach(each -> topics.add(each.message().topic()));
            schedule.finish(page.sequence(), Map.of());
        }

        assertThat(topics)
                .isEqualTo(IntStream.range(0, 20).mapToObj(i -> "t/" + i).toList());
    }

    @Test
    void neitherAStartNorACancelNorWaitingReadsTheBacklog() {
        IntStream.range(0, 5000).forEach(i -> add("m", "key" + i, Due.at(nowMs + HOUR + i)));
        commit();
        long scans = store.scans();
        crash();
        assertThat(releaseAfter(MINUTE)).isEmpty();
        assertThat(schedule.totals().waiting()).isEqualTo(5000);
        assertThat(store.scans()).isEqualTo(scans);

        assertThat(cancel("key77")).isOne();
        assertThat(store.scans()).isEqualTo(scans + 1);
    }

    @Test
    void aRepairKeepsWhatIsLeftAndCountsTheRest() {
        add("lost", "k", Due.at(nowMs));
        add("claimed", "k", Due.at(nowMs));
        add("waiting", "k", Due.after(MINUTE));
        schedule.claim();
        commit();
        records.delete(
                records.scanPrefix(Kind.SCHEDULED.key().toBytes(), 1).get(0).key());
        List<String> report = new ArrayList<>();
        Schedule.repair(records, clock, report::add);
        commit();
        crash();

        assertThat(report).containsExactly("Scheduled messages: 1 are missing.");
        assertThat(list("k", null, 10)).containsExactly("claimed", "waiting");

        records.delete(Kind.SCHEDULED_TOTALS.key().toBytes());
        records.deletePrefix(Kind.SCHEDULED_KEY.key().toBytes());
        Schedule.repair(records, clock, report::add);
        commit();
        crash();

        assertThat(list("k", null, 10)).containsExactly("claimed", "waiting");
        assertThat(releaseAfter(2 * MINUTE)).containsExactly("claimed", "waiting");
        assertThat(schedule.totals()).isEqualTo(new ScheduleTotals(2, 2, 0, 0, 0, 0, "", ""));
        assertNothingIsStored();
    }

    @RepeatedTest(40)
    void everyMessageIsPublishedOnceOrCancelledAndNoneEarly(RepetitionInfo run) {
        SplittableRandom random = new SplittableRandom(run.getCurrentRepetition());
        Map<String, Long> waiting = new TreeMap<>();
        for (int step = 0; step < 400; step++) {
            switch (random.nextInt(8)) {
                case 0, 1, 2 -> {
                    String name = random.nextInt(20) + "-" + step;
                    long delayMs = random.nextLong(random.nextBoolean() ? 3000 : HOUR);
                    add(
                            name,
                            name.substring(0, name.indexOf('-')),
                            random.nextBoolean() ? Due.after(delayMs) : Due.at(nowMs + delayMs));
                    waiting.put(name, nowMs + delayMs);
                }
                case 3 -> {
                    String key = Integer.toString(random.nextInt(60));
                    int before = waiting.size();
                    waiting.keySet().removeIf(name -> name.startsWith(key + "-"));
                    assertThat(cancel(key)).isEqualTo(before - waiting.size());
                }
                case 4 -> reboot(random.nextLong(random.nextBoolean() ? 5000 : 5 * MINUTE), 0);
                case 5 ->
                    assertThat(list(null, null, random.nextInt(1, 30)))
                            .containsExactlyInAnyOrderElementsOf(waiting.keySet());
                default -> {
                    advance(random.nextLong(40_000));
                    release(name -> random.nextInt(3) == 0)
                            .forEach(name ->
                                    assertThat(waiting.remove(name)).as(name).isLessThanOrEqualTo(nowMs));
                }
            }
            commit();
            ScheduleTotals totals = schedule.totals();
            assertThat(totals.waiting()).isEqualTo(waiting.size());
            assertThat(totals.scheduled()).isEqualTo(totals.published() + totals.cancelled() + totals.waiting());
        }
        assertThat(releaseAfter(24 * HOUR)).containsExactlyInAnyOrderElementsOf(waiting.keySet());
        assertNothingIsStored();
    }
}
