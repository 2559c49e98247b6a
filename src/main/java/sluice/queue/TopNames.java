package sluice.queue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import sluice.setting.Text;

/** The most frequent names of a stream, lately, in a few slots. A count may be too low, but is never too high. */
public final class TopNames {
    public record Count(String name, long count) {}

    /** @param total everything counted over the same time, under these names or others */
    public record Top(List<Count> names, long total) {
        static final Top NONE = new Top(List.of(), 0);

        public Top plus(Top other) {
            Map<String, Long> counts = new TreeMap<>();
            Stream.concat(names.stream(), other.names.stream())
                    .forEach(each -> counts.merge(each.name(), each.count(), Long::sum));
            return new Top(
                    counts.entrySet().stream()
                            .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                            .limit(REPORTED)
                            .map(each -> new Count(each.getKey(), each.getValue()))
                            .toList(),
                    total + other.total);
        }
    }

    private static final int SLOTS = 16;
    private static final int REPORTED = 5;
    private static final int MAX_CHARS = 200;

    /** A newcomer inherits the weight of the name that it displaces, which is what lets a frequent one get in. */
    private static final class Slot {
        String name = "";
        long weight;
        long count;
    }

    private final List<Slot> slots = new ArrayList<>(0);
    private long total;
    private Top earlier = Top.NONE;

    TopNames() {}

    void add(String fullName, int count) {
        String name = Text.cut(fullName, MAX_CHARS);
        Slot slot = slotFor(name);
        if (!slot.name.equals(name)) {
            slot.name = name;
            slot.count = 0;
        }
        slot.weight += count;
        slot.count += count;
        total += count;
    }

    private Slot slotFor(String name) {
        Slot lightest = null;
        for (Slot slot : slots) {
            if (slot.name.equals(name)) {
                return slot;
            }
            lightest = lightest == null || slot.weight < lightest.weight ? slot : lightest;
        }
        if (lightest == null || slots.size() < SLOTS) {
            lightest = new Slot();
            slots.add(lightest);
        }
        return lightest;
    }

    /** Forgets the period before the one that now ends, unless this one was empty. */
    void age() {
        if (total > 0) {
            earlier = Top.NONE;
            earlier = top();
            slots.clear();
            total = 0;
        }
    }

    Top top() {
        if (total == 0) {
            return earlier;
        }
        return earlier.plus(new Top(
                slots.stream().map(slot -> new Count(slot.name, slot.count)).toList(), total));
    }
}
