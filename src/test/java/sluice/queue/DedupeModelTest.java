package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.record.ShardId;
import sluice.simulation.Simulation;

/** Deduplication gives the answers of a plain map, whatever the order of ids, crashes, purges and the end of windows. */
class DedupeModelTest {
    private static final long WINDOW_MS = 60_000;

    private record Sent(String id, String sender, String topic, int payload) {
        Message message() {
            String[] parts = id.split(":", 2);
            return Simulation.message(
                    sender,
                    topic,
                    "{\"device_id\":\"" + parts[0] + "\",\"msg_id\":\"" + parts[1] + "\",\"v\":" + payload + "}",
                    null);
        }
    }

    private record Stored(Sent sent, long atMs, long offset) {}

    private Simulation sim;
    private boolean perOrigin;
    private boolean dropsConflicts;

    /** By id, the newest first. */
    private final Map<String, Deque<Stored>> model = new HashMap<>();

    private final List<Stored> uncommitted = new ArrayList<>();
    private final List<Sent> history = new ArrayList<>();
    private final int[] counters = new int[20];
    private long nextOffset;
    private int duplicates;

    @ParameterizedTest
    @CsvSource({"1, true, keep", "2, true, drop", "3, false, keep", "4, false, drop"})
    void everyVerdictIsThatOfAMap(int seed, boolean perOrigin, String onConflict) {
        this.perOrigin = perOrigin;
        dropsConflicts = onConflict.equals("drop");
        sim = new Simulation(seed);
        // One shard among many keeps few ids in memory, so most are found on the disk.
        sim.shardId = new ShardId(0, ShardId.MAX_SHARDS);
        sim.crash();
        sim.createQueue("dedupe { window = 1m, on_conflict = " + onConflict + " }\n"
                + (perOrigin ? "" : "dedupe.id_expression = \"concat(payload.device_id, ':', payload.msg_id)\""));

        for (int turn = 0; turn < 400; turn++) {
            for (int left = sim.random.nextInt(160); left > 0; left--) {
                offer(draw());
            }
            endTurn();
            if (!history.isEmpty()) {
                String id = earlier().id();
                assertThat(sim.queue().offsetsOfDedupeId(id, 1000))
                        .containsAll(remembered(id).map(Stored::offset).toList())
                        .isSubsetOf(model.get(id).stream().map(Stored::offset).toList());
            }
        }
        assertThat(duplicates).isGreaterThan(2000);
    }

    private Sent draw() {
        int device = sim.random.nextInt(counters.length);
        return switch (history.isEmpty() ? 9 : sim.random.nextInt(16)) {
            case 0, 1 -> earlier();
            case 2 -> new Sent(earlier().id(), "a", "t/1", sim.random.nextInt(4));
            case 3 -> new Sent(earlier().id(), sim.random.nextBoolean() ? "a" : "b", "t/" + sim.random.nextInt(2), 0);
            case 4 -> new Sent("d" + device + ":" + sim.random.nextInt(counters[device] + 5), "a", "t/1", 0);
            case 5, 6, 7, 8, 9, 10 -> new Sent("d" + device + ":" + counters[device]++, "a", "t/1", 0);
            default -> new Sent("电表" + device + ":x" + Long.toHexString(sim.random.nextLong()), "a", "t/1", 0);
        };
    }

    private Sent earlier() {
        int reach = sim.random.nextBoolean() ? history.size() : Math.min(history.size(), 500);
        return history.get(history.size() - 1 - sim.random.nextInt(reach));
    }

    private Stream<Stored> remembered(String id) {
        return model.computeIfAbsent(id, unused -> new ArrayDeque<>()).stream()
                .filter(stored -> stored.atMs() > sim.nowMs() - WINDOW_MS);
    }

    private void offer(Sent sent) {
        List<Stored> known = remembered(sent.id())
                .filter(stored -> !perOrigin
                        || (stored.sent().sender().equals(sent.sender())
                                && stored.sent().topic().equals(sent.topic())))
                .toList();
        Optional<Stored> same = known.stream()
                .filter(stored -> stored.sent().payload() == sent.payload())
                .findFirst();
        boolean conflict = same.isEmpty() && !known.isEmpty();
        Stored repeated = same.orElse(conflict && dropsConflicts ? known.get(0) : null);

        boolean foundConflict = sim.queue()
                .label(new MessageScope(sent.message(), sim.nowMs(), ZoneOffset.UTC))
                .idConflict();
        EnqueueResult result = sim.offer(sent.message());

        assertThat(List.of(result.duplicate(), result.id().offset(), foundConflict))
                .as("duplicate, offset and conflict of %s", sent)
                .isEqualTo(List.of(repeated != null, repeated != null ? repeated.offset() : nextOffset, conflict));
        history.add(sent);
        if (repeated != null) {
            duplicates++;
        } else {
            Stored stored = new Stored(sent, sim.nowMs(), nextOffset++);
            model.get(sent.id()).addFirst(stored);
            uncommitted.add(stored);
        }
    }

    private void endTurn() {
        switch (sim.random.nextInt(60)) {
            case 0, 1 -> {
                uncommitted.forEach(stored -> model.get(stored.sent().id()).remove(stored));
                nextOffset -= uncommitted.size();
                sim.crash();
            }
            case 2 -> sim.queue().purge(nextOffset, false);
            default -> {}
        }
        uncommitted.clear();
        sim.jump(sim.random.nextInt(700));
    }
}
