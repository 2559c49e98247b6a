package sluice.engine.state;

import java.util.LinkedHashMap;
import java.util.Map;

/** A counter for each of the 100 client ids that were counted last. Safe on any thread. */
public final class RecentCounts {
    private static final int MAX_CLIENTS = 100;

    /** The least lately counted first. */
    private final Map<String, Long> counts = new LinkedHashMap<>(16, 0.75f, true);

    public synchronized void add(String clientId, long amount) {
        counts.merge(clientId, amount, Long::sum);
        if (counts.size() > MAX_CLIENTS) {
            counts.remove(counts.keySet().iterator().next());
        }
    }

    public synchronized Map<String, Long> snapshot() {
        return Map.copyOf(counts);
    }
}
