package sluice.cluster;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The nodes that have left the group without having been drained. Each counts until it is back, a new node has joined in its place, or an hour is over. */
final class LostNodes {
    static final long REMEMBERED_MS = 3_600_000;

    private record Departure(long atMs, boolean drained) {}

    /** Drained nodes are remembered too, so that one which comes back is not taken for a new node. */
    private final Map<String, Departure> departures = new LinkedHashMap<>();

    private List<String> members = List.of();
    private List<String> draining = List.of();

    /**
     * @param now the ids of the group's members after a rebalance
     * @param nowDraining those of them that are expected to leave
     */
    synchronized void update(List<String> now, List<String> nowDraining, long nowMs) {
        long newcomers = now.stream()
                .filter(id -> !members.contains(id) && !departures.containsKey(id))
                .count();
        members.forEach(id -> departures.put(id, new Departure(nowMs, draining.contains(id))));
        now.forEach(departures::remove);
        at(nowMs).stream().limit(newcomers).forEach(departures::remove);
        members = now;
        draining = nowDraining;
    }

    /** Their ids, the first to leave first. */
    synchronized List<String> at(long nowMs) {
        departures.values().removeIf(departure -> nowMs - departure.atMs() >= REMEMBERED_MS);
        return departures.entrySet().stream()
                .filter(each -> !each.getValue().drained())
                .map(Map.Entry::getKey)
                .toList();
    }
}
