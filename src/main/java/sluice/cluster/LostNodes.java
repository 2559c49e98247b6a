package sluice.cluster;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The nodes that have left the group without having been drained. Each counts until it is back, a new node has joined in its place, or an hour is over. */
final class LostNodes {
    static final long REMEMBERED_MS = 3_600_000;

    private final Map<String, Long> leftAtMs = new LinkedHashMap<>();
    private List<String> members = List.of();
    private List<String> draining = List.of();

    /**
     * @param now the ids of the group's members after a rebalance
     * @param nowDraining those of them that are expected to leave
     */
    synchronized void update(List<String> now, List<String> nowDraining, long nowMs) {
        List<String> lost = at(nowMs);
        long newcomers = now.stream()
                .filter(id -> !members.contains(id) && !lost.contains(id))
                .count();
        members.stream().filter(id -> !draining.contains(id)).forEach(id -> leftAtMs.put(id, nowMs));
        now.forEach(leftAtMs::remove);
        at(nowMs).stream().limit(newcomers).forEach(leftAtMs::remove);
        members = now;
        draining = nowDraining;
    }

    /** Their ids, the first to leave first. */
    synchronized List<String> at(long nowMs) {
        leftAtMs.values().removeIf(atMs -> nowMs - atMs >= REMEMBERED_MS);
        return List.copyOf(leftAtMs.keySet());
    }
}
