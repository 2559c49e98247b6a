package sluice.engine.client;

import java.util.Map;

/**
 * Who sends too much, and who is kept out. The maps are of each shard's 100 latest such clients.
 *
 * @param slowedMs for how long a listener's rates have kept each client unread
 * @param burstMessages the messages that each client has sent at over 1,000 a second
 * @param bans those in force. Only the first shard has any
 * @param bannedConnects connections that a ban has refused
 */
public record FloodStats(Map<String, Long> slowedMs, Map<String, Long> burstMessages, long bans, long bannedConnects) {
    public static final FloodStats NONE = new FloodStats(Map.of(), Map.of(), 0, 0);

    FloodStats counters() {
        return new FloodStats(Map.of(), Map.of(), 0, bannedConnects);
    }

    FloodStats plus(FloodStats other) {
        return new FloodStats(
                BrokerStats.sum(slowedMs, other.slowedMs),
                BrokerStats.sum(burstMessages, other.burstMessages),
                bans + other.bans,
                bannedConnects + other.bannedConnects);
    }
}
