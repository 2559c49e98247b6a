package sluice.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import sluice.memory.ConsumerAccounts;
import sluice.memory.MemoryBudget;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.queue.EnqueueResult;
import sluice.queue.Queue;
import sluice.queue.Queues;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.group.Group;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.pacing.PermitRequest;
import sluice.queue.progress.Resets;
import sluice.queue.progress.Totals;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.queue.spec.ResetRequest;
import sluice.record.ShardClock;
import sluice.record.ShardContext;
import sluice.record.ShardId;
import sluice.setting.Json;
import sluice.setting.ThrottledLog;
import sluice.store.BufferedRecords;
import sluice.store.MemoryStore;

/**
 * One shard's rules on a fake clock and a fake disk, with all chance drawn from one seed. Most helpers act on the
 * queue {@code q} and its group {@code default}.
 */
public final class Simulation {
    public static final long START_MS = Instant.parse("2026-03-02T01:15:00Z").toEpochMilli();
    public static final long MIN_FREE_BYTES = 1000;

    private record Event(long atMs, long number, Runnable action) {}

    public final MemoryStore store = new MemoryStore();
    public final SplittableRandom random;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::atMs).thenComparingLong(Event::number));
    private final List<Runnable> effects = new ArrayList<>();
    private ShardClock clock;

    /** How far the system clock is from the true time. */
    private long clockErrorMs;

    private long bootedAtMs;

    private final ThrottledLog log = new ThrottledLog(InstantSource.fixed(Instant.EPOCH));
    private ZoneId zone = ZoneId.of("Asia/Shanghai");
    private BufferedRecords records;
    private Queues queues;
    private long nowMs = START_MS;
    private long eventCount;
    private long wakeAtMs;

    public Simulation(long seed) {
        random = new SplittableRandom(seed);
        crash();
    }

    public Simulation() {
        this(1);
    }

    public long permitDelayMs = 2;

    /** Takes effect at the next crash. */
    public MemoryBudget memory = new MemoryBudget(1L << 50, 1L << 50);

    /** Takes effect at the next crash. A shard among many has less memory for its caches and lanes. */
    public ShardId shardId = ShardId.ALONE;

    /** Loses everything that was not committed, consumers included, and starts again from the disk. */
    public void crash() {
        effects.clear();
        records = new BufferedRecords(store);
        clock = new ShardClock(
                () -> Instant.ofEpochMilli(nowMs + clockErrorMs),
                () -> Instant.ofEpochMilli(nowMs - bootedAtMs),
                records);
        queues = new Queues(
                new ShardContext(
                        records,
                        effects::add,
                        clock,
                        random,
                        random::nextLong,
                        log,
                        shardId,
                        new ConsumerAccounts(memory)),
                zone,
                MIN_FREE_BYTES);
    }

    public void restartIn(ZoneId zone) {
        this.zone = zone;
        crash();
    }

    /** Starts again with one record replaced, as an earlier release would have written it. */
    public void restartWith(byte[] key, byte[] value) {
        records.put(key, value);
        settle();
        crash();
    }

    public Queues queues() {
        return queues;
    }

    public long nowMs() {
        return nowMs;
    }

    /** Runs and commits turns until nothing more happens at this instant. */
    public void settle() {
        for (int turns = 0; turns < 100_000; turns++) {
            wakeAtMs = Math.min(queues.work(), queues.askForPermits(this::grant)) - clock.nowMs() + nowMs;
            queues.save();
            clock.save(records.pendingBytes() > 0);
            if (records.pendingBytes() > 0) {
                store.commit(records.seal());
                records.committed();
            }
            List<Runnable> released = List.copyOf(effects);
            effects.clear();
            released.forEach(Runnable::run);
            if (released.isEmpty() && wakeAtMs > nowMs) {
                return;
            }
        }
        throw new AssertionError("the shard never comes to rest");
    }

    /** The shard is its own home for shared limits. The request and the grant each take {@link #permitDelayMs}. */
    private void grant(PermitRequest request) {
        after(permitDelayMs, () -> {
            PermitRequest.Grant grant = queues.limits().grant(request);
            effects.add(() -> after(permitDelayMs, () -> queues.permitsGranted(request, grant)));
        });
    }

    public void defineLimit(String name, String settings) {
        queues.limits().define(name, RateLimit.parseShared(json(settings), ""));
        settle();
    }

    public void after(long delayMs, Runnable action) {
        events.add(new Event(nowMs + delayMs, eventCount++, action));
    }

    /** Lets time pass, stopping at every timer and event. */
    public void advance(long ms) {
        long untilMs = nowMs + ms;
        while (true) {
            while (!events.isEmpty() && events.element().atMs() <= nowMs) {
                events.remove().action().run();
            }
            settle();
            long nextMs = Math.min(
                    wakeAtMs,
                    events.isEmpty() ? Long.MAX_VALUE : events.element().atMs());
            if (nowMs == untilMs && nextMs > nowMs) {
                return;
            }
            nowMs = Math.min(nextMs, untilMs);
            clock.advance();
        }
    }

    /** Lets time pass in one step, without stopping at timers. */
    public void jump(long ms) {
        nowMs += ms;
        clock.advance();
        advance(0);
    }

    /** Sets the system clock so far ahead of the true time, or behind it. */
    public void setClockError(long ms) {
        clockErrorMs = ms;
        clock.advance();
        advance(0);
    }

    /** Loses power, stays down for a time, and boots with a clock that is so far from the true time. */
    public void restartAfter(long downtimeMs, long errorMs) {
        nowMs += downtimeMs;
        bootedAtMs = nowMs;
        clockErrorMs = errorMs;
        crash();
    }

    public ShardClock clock() {
        return clock;
    }

    /** Publishes at a steady rate from now until a time has passed. */
    public void produce(double perSecond, long forMs, LongConsumer publishNumber) {
        for (long i = 0; i < perSecond * forMs / 1000; i++) {
            long number = i;
            after((long) Math.ceil((i + 1) * 1000 / perSecond), () -> publishNumber.accept(number));
        }
    }

    /** HOCON, for short settings. */
    public static ObjectNode json(String hocon) {
        return (ObjectNode) Json.read(ConfigFactory.parseString(hocon)
                .root()
                .render(ConfigRenderOptions.concise())
                .getBytes(UTF_8));
    }

    /** A regular queue {@code q} on {@code t/#}, unless the settings say otherwise. */
    public void createQueue(String settings) {
        queues.create(QueueSpec.parse(json("name = q, topic_filter = \"t/#\", is_lastvalue = false\n" + settings), ""));
        settle();
    }

    public void editQueue(String patch) {
        queues.update(queue().spec().patched(json(patch), ""));
        settle();
    }

    public void createGroup(String settings) {
        queues.createGroup("q", GroupSpec.parse("q", json(settings), ""));
        settle();
    }

    public void editGroup(String patch) {
        queues.updateGroup("q", group().spec().patched("q", json(patch), ""));
        settle();
    }

    public Resets.Reset reset(String request) {
        Resets.Reset reset =
                queue().groups().reset("default", ResetRequest.parse(json(request), queues.zone(), nowMs, false), 0);
        settle();
        return reset;
    }

    public Resets.Undo undo() {
        Resets.Undo undo = group().undo();
        settle();
        return undo;
    }

    public long redriveAll() {
        long redriven = 0;
        for (Long from = 0L; from != null; ) {
            DeadLetterOperations.Slice slice = group().deadLetters().redrive(DeadLetterOperations.Selection.ALL, from);
            redriven += slice.letters().size();
            from = slice.next();
        }
        advance(1);
        return redriven;
    }

    public Queue queue() {
        return queues.get("q");
    }

    public Group group() {
        return queues.group("q", "default");
    }

    public GroupSnapshot progress() {
        return group().view().snapshot();
    }

    public Totals totals() {
        return progress().totals();
    }

    public static Message message(String clientId, String topic, String payload, String key) {
        MessageProperties properties = key == null
                ? MessageProperties.NONE
                : new MessageProperties(
                        -1, -1, null, null, null, List.of(new MessageProperties.UserProperty("sluice-key", key)));
        return new Message(topic, payload.getBytes(UTF_8), 1, false, Sender.named(clientId), properties);
    }

    /** Admits a message without committing it. */
    public EnqueueResult offer(Message message) {
        return queues.publish(
                message,
                queues.all().stream()
                        .filter(queue -> queue.spec().filter().matches(message.topic()))
                        .map(Queue::id)
                        .toList());
    }

    public EnqueueResult publish(Message message) {
        EnqueueResult result = offer(message);
        settle();
        return result;
    }

    public EnqueueResult publishFrom(String clientId, String payload) {
        return publish(message(clientId, "t/1", payload, null));
    }

    public void publish(String... payloads) {
        Arrays.stream(payloads).forEach(payload -> offer(message("device", "t/1", payload, null)));
        settle();
    }

    /** Payloads are the numbers from 0. */
    public void publishMany(int count) {
        publish(IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new));
    }

    public TestConsumer subscribe(String name) {
        return new TestConsumer(this, name).subscribe("q", 1000);
    }

    /** Takes and acks everything that the default group offers now, and returns the payloads. */
    public List<String> drain() {
        TestConsumer consumer = subscribe("drainer");
        while (!consumer.held.isEmpty()) {
            consumer.answerAll(Outcome.ACK);
        }
        consumer.leave();
        return consumer.payloads();
    }
}
