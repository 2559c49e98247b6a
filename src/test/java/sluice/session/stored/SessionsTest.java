package sluice.session.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.memory.Account;
import sluice.memory.ConsumerAccounts;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.message.TopicFilter;
import sluice.record.Kind;
import sluice.record.ShardClock;
import sluice.record.ShardContext;
import sluice.record.ShardId;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Drop;
import sluice.session.Drops;
import sluice.session.Outgoing;
import sluice.session.RecipientSelector;
import sluice.session.SessionMessage;
import sluice.session.SessionSettings;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;
import sluice.session.TopicRule;
import sluice.session.Will;
import sluice.setting.ThrottledLog;
import sluice.simulation.Simulation;
import sluice.store.Batch;
import sluice.store.BufferedRecords;
import sluice.store.MemoryStore;

/** The rules of stored sessions, on a fake clock and a fake disk. */
class SessionsTest {
    private static final ConnectionInfo CONNECTION =
            new ConnectionInfo("", false, "127.0.0.1", 1, "tcp:default", 5, 0, false, 0, null);
    private static final long HOUR_MS = 3_600_000;

    private static final MemoryBudget MEMORY = new MemoryBudget(1L << 50, 1L << 50);

    private static final class Device implements ClientConnection {
        Account memory = MEMORY.pool(MemoryUse.DELIVERIES).open();

        @Override
        public Account memory() {
            return memory;
        }

        final Deque<SessionMessage> sessionMessages = new ArrayDeque<>();

        @Override
        public boolean mayReceive(String topic) {
            return true;
        }

        @Override
        public void offer(Outgoing message) {
            throw new AssertionError("a stored message came from memory");
        }

        @Override
        public void deliver(List<SessionMessage> more) {
            sessionMessages.addAll(more);
        }

        @Override
        public void dropped(String reason) {
            throw new AssertionError(reason);
        }
    }

    private final MemoryStore disk = new MemoryStore();
    private final Drops drops = new Drops();
    private final List<Runnable> effects = new ArrayList<>();
    private SessionSettings settings = SessionSettings.DEFAULTS;
    private long nowMs = Simulation.START_MS;
    private long clockErrorMs;
    private ShardClock clock;
    private long largestBatch;
    private BufferedRecords records;
    private Sessions sessions;

    @BeforeEach
    void crash() {
        InstantSource monotonic = () -> Instant.ofEpochMilli(nowMs);
        effects.clear();
        records = new BufferedRecords(disk);
        clock = new ShardClock(() -> Instant.ofEpochMilli(nowMs + clockErrorMs), monotonic, records);
        ShardContext host = new ShardContext(
                records,
                effects::add,
                clock,
                new SplittableRandom(1),
                () -> 0,
                new ThrottledLog(monotonic),
                ShardId.ALONE,
                new ConsumerAccounts(MEMORY));
        sessions = new Sessions(host, () -> settings, new SubscriptionTable(Long.MAX_VALUE, () -> {}), drops);
    }

    /** Returns whether there is more to do at once. */
    private boolean turn() {
        long wakeAtMs = sessions.work();
        sessions.save();
        clock.save(true);
        largestBatch = Math.max(largestBatch, records.pendingBytes());
        disk.commit(records.seal());
        records.committed();
        effects.forEach(Runnable::run);
        effects.clear();
        return wakeAtMs <= clock.nowMs();
    }

    private void pass(long ms) {
        nowMs += ms;
        clock.advance();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClockThatIsAYearAheadForAWhileEndsNoSessionAndExpiresNoMessage(boolean fromTheStart) {
        connect("d", 10);
        disconnect("d");
        publish(message("kept", 1, 60));
        settle();
        clockErrorMs = 365 * 24 * HOUR_MS;
        if (fromTheStart) {
            crash();
        }
        pass(3000);
        settle();
        clockErrorMs = 0;
        pass(1);
        Device device = connect("d", 10);
        settle();
        assertThat(device.sessionMessages)
                .singleElement()
                .extracting(sessionMessage -> sessionMessage.message().expiresAtMs())
                .isEqualTo(Simulation.START_MS + 60_000);
    }

    @Test
    void aSessionEndsAfterAWeekOffOnceTheClockHasHeld() {
        connect("d", 10);
        disconnect("d");
        settle();
        nowMs += 7 * 24 * HOUR_MS;
        crash();
        pass(299_000);
        settle();
        assertThat(sessions.find("d")).isNotNull();
        pass(1000);
        settle();
        assertThat(sessions.find("d")).isNull();
    }

    private void settle() {
        for (int turns = 0; turn(); turns++) {
            assertThat(turns).isLessThan(1000);
        }
    }

    private Device connect(String clientId, int window) {
        Device device = new Device();
        sessions.open(new OpenRequest(clientId, CONNECTION, HOUR_MS, null, window, device, name -> false));
        sessions.subscribe(sessions.find(clientId), new Subscription("a", 2, false, false, Subscription.NO_ID));
        return device;
    }

    private void disconnect(String clientId) {
        sessions.close(sessions.find(clientId), HOUR_MS, false);
    }

    private static Message message(String payload, int qos, long expirySeconds) {
        MessageProperties properties =
                new MessageProperties(MessageProperties.ABSENT, expirySeconds, null, null, null, List.of());
        return new Message("a", payload.getBytes(UTF_8), qos, false, Sender.named("p"), properties);
    }

    private void publish(Message message) {
        sessions.fanOut()
                .add(
                        message,
                        new RecipientSelector().of(message, sessions.table().match("a"), clock.wallMs()));
    }

    private void publish(String payload) {
        publish(message(payload, 1, MessageProperties.ABSENT));
    }

    private void ack(String clientId, SessionMessage sessionMessage) {
        sessions.mailboxes().finish(sessions.find(clientId), sessionMessage.sequence(), null);
    }

    private static String payload(SessionMessage sessionMessage) {
        return new String(sessionMessage.message().message().payload(), UTF_8).strip();
    }

    @Test
    void aBroadcastTooLargeForOneBatchReachesEachSessionOnceAndInOrderAcrossACrash() {
        for (int i = 0; i < 2000; i++) {
            connect("d" + i, 32);
            disconnect("d" + i);
        }
        publish("large" + " ".repeat(10_000));
        publish("small");
        connect("late", 32);
        turn();
        turn();
        assertThat(disk.count(Kind.SESSION_MESSAGE)).isBetween(1L, 1999L);
        assertThat(sessions.find("late").waiting()).isZero();
        sessions.end(sessions.find("late"));
        turn();
        crash();
        settle();

        assertThat(sessions.all()).hasSize(2000).allMatch(session -> session.waiting() == 2);
        assertThat(largestBatch).isLessThan(Batch.FULL_BYTES);
        assertThat(disk.count(Kind.FAN_OUT)).isZero();
        Device device = connect("d1999", 32);
        settle();
        assertThat(device.sessionMessages).map(SessionsTest::payload).containsExactly("large", "small");
    }

    @Test
    void aLargeMessageForManySharedSubscriptionsReachesEachOnceInSmallBatchesAcrossACrash() {
        for (int client = 0; client < 3; client++) {
            connect("d" + client, 200);
            for (int group = 1; group <= 100; group++) {
                String filter = "$share/g" + client + "-" + group + "/a";
                sessions.subscribe(sessions.find("d" + client), new Subscription(filter, 1, false, false, group));
            }
            disconnect("d" + client);
        }
        publish("large" + " ".repeat(100_000));
        sessions.end(sessions.find("d2"));
        sessions.unsubscribe(sessions.find("d1"), "$share/g1-100/a");
        turn();
        turn();
        crash();
        settle();

        assertThat(largestBatch).isLessThan(Batch.FULL_BYTES);
        assertThat(sessions.all()).hasSize(2).allMatch(session -> session.waiting() == 101);
        assertThat(drops.snapshot()).containsEntry(Drop.SESSION_ENDED, 100L);
        Device device = connect("d1", 200);
        List<Integer> ids = new ArrayList<>();
        for (settle(); !device.sessionMessages.isEmpty(); settle()) {
            ids.addAll(device.sessionMessages.element().message().subscriptionIds());
            ack("d1", device.sessionMessages.remove());
        }
        assertThat(ids)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(1, 100).boxed().toList());
    }

    @Test
    void aSubscriptionMadeWhileABroadcastIsCopiedDoesNotGetIt() {
        IntStream.range(0, 100).forEach(i -> connect("d" + i, 32));
        publish("x".repeat(100_000));
        Device late = connect("late", 32);
        settle();
        assertThat(disk.count(Kind.SESSION_MESSAGE)).isEqualTo(100);
        assertThat(late.sessionMessages).isEmpty();
    }

    @Test
    void abandonedSessionsExpireInSlicesAndLeaveNothingOnDisk() {
        for (int i = 0; i < 5000; i++) {
            connect("random-" + i, 32);
            disconnect("random-" + i);
        }
        publish("never read");
        settle();
        pass(HOUR_MS - 1);
        settle();
        assertThat(sessions.all()).hasSize(5000);
        pass(1);
        assertThat(turn()).isTrue();
        settle();
        assertThat(sessions.all()).isEmpty();
        assertThat(sessions.table().size()).isZero();
        assertThat(drops.snapshot()).containsEntry(Drop.SESSION_ENDED, 5000L);
        assertThat(Arrays.stream(Kind.values()).filter(kind -> disk.count(kind) > 0))
                .containsExactly(Kind.JOURNAL_POSITION, Kind.CLOCK);
    }

    @Test
    void aCommandThatExpiredInFlightIsNotSentAgain() {
        connect("d", 32);
        publish(message("at least once", 1, 60));
        publish(message("exactly once", 2, 60));
        settle();
        disconnect("d");
        pass(60_001);
        Device back = connect("d", 32);
        settle();
        assertThat(back.sessionMessages).containsExactly(new SessionMessage(1, null, true));
        assertThat(drops.snapshot()).containsEntry(Drop.EXPIRED, 2L);
    }

    @Test
    void aCommandForOnlineClientsDoesNotOutlastAConnectionThatHadSilentlyDied() {
        TopicRule rule = new TopicRule(TopicFilter.parse("a"), MessageProperties.ABSENT, false);
        settings = new SessionSettings(32, 1000, 10, 0, List.of(rule));
        connect("d", 2);
        publish(message("in flight", 1, 60));
        publish(message("in flight, exactly once", 2, 60));
        publish(message("waiting", 1, 60));
        settle();
        disconnect("d");
        Device back = connect("d", 2);
        publish(message("fresh", 1, 60));
        settle();
        assertThat(back.sessionMessages).map(SessionMessage::sequence).containsExactly(1L, 3L);
        assertThat(back.sessionMessages.element().message()).isNull();
        assertThat(drops.snapshot()).containsEntry(Drop.OFFLINE, 3L);
    }

    @Test
    void aPacketIdIsNotUsedAgainWhileItsMessageIsUnacknowledged() {
        settings = new SessionSettings(1000, 100_000, 10, 0, List.of());
        Device device = connect("d", 1000);
        IntStream.rangeClosed(0, SessionMessage.PACKET_IDS).forEach(i -> publish(""));
        settle();
        SessionMessage stuck = device.sessionMessages.remove();
        while (!device.sessionMessages.isEmpty()) {
            assertThat(device.sessionMessages)
                    .noneMatch(sessionMessage -> sessionMessage.packetId() == stuck.packetId());
            device.sessionMessages.forEach(sessionMessage -> ack("d", sessionMessage));
            device.sessionMessages.clear();
            settle();
        }
        ack("d", stuck);
        settle();
        assertThat(device.sessionMessages).map(SessionMessage::packetId).containsExactly(stuck.packetId());
    }

    @Test
    void theWillOfAClientThatWasOnlineAtACrashIsPublishedAfterItsDelay() {
        sessions.open(new OpenRequest(
                "d", CONNECTION, HOUR_MS, new Will(message("gone", 1, 5), 1000), 32, new Device(), name -> false));
        settle();
        crash();
        pass(999);
        settle();
        assertThat(sessions.takeDueWills()).isEmpty();
        pass(1);
        settle();
        assertThat(sessions.takeDueWills()).hasSize(1);
        crash();
        settle();
        assertThat(sessions.takeDueWills()).isEmpty();
    }

    @RepeatedTest(20)
    void everyMessageIsAcknowledgedOrCountedAsDroppedOrStillHeldAndNoneArrivesOutOfOrder(RepetitionInfo run) {
        SplittableRandom random = new SplittableRandom(run.getCurrentRepetition());
        settings = new SessionSettings(3, 5, 10, 0, List.of());
        Device device = connect("d", 3);
        settle();
        long published = 0;
        long acked = 0;
        long lastAcked = -1;
        for (int step = 0; step < 400; step++) {
            boolean online = sessions.find("d").link() != null;
            switch (random.nextInt(8)) {
                case 0, 1, 2 ->
                    publish(message("" + published++, 1, random.nextBoolean() ? 5 : MessageProperties.ABSENT));
                case 3, 4 -> {
                    if (online && !device.sessionMessages.isEmpty()) {
                        SessionMessage sessionMessage = device.sessionMessages.remove();
                        assertThat(Long.parseLong(payload(sessionMessage))).isGreaterThan(lastAcked);
                        lastAcked = Long.parseLong(payload(sessionMessage));
                        ack("d", sessionMessage);
                        acked++;
                    }
                }
                case 5 -> pass(random.nextInt(4000));
                case 6 -> {
                    if (online) {
                        disconnect("d");
                    } else {
                        device = connect("d", 1 + random.nextInt(3));
                    }
                }
                default -> crash();
            }
            settle();
            StoredSession session = sessions.find("d");
            long held = session.waiting() + session.inflight();
            assertThat(acked + session.dropped() + held).as("step %d", step).isEqualTo(published);
            assertThat(disk.count(Kind.SESSION_MESSAGE)).isEqualTo(held);
            assertThat(session.waiting()).isLessThanOrEqualTo(5);
        }
    }
}
