package sluice.memory;

/**
 * What memory is used for, and its share in 64ths. Each use has a pool of its own because work that holds memory of one
 * kind often needs another to finish, and in a single pool that could deadlock. The shares of the heap add up to little
 * more than half, which leaves room for caches, connections and short-lived copies.
 */
public enum MemoryUse {
    /** Large MQTT packets that are arriving. Direct memory. */
    PACKETS(8),
    /** Other bytes that an MQTT connection has read and not handled, or written and its socket has not taken. Direct memory. */
    SOCKETS(8),
    /** The bodies of HTTP requests, webhooks included, until they are answered. */
    BODIES(4),
    /** Messages from upstream brokers, until they are stored. */
    SOURCES(1),
    /** Published messages, until they are committed. */
    STORING(4),
    /** Messages read from disk for queue consumers, pulls and persistent sessions, until they are written out. */
    DELIVERIES(6),
    /** Messages that sinks are batching or writing. */
    SINKS(4),
    /** Live and retained messages that wait in memory for ordinary subscribers. */
    SUBSCRIBERS(8),
    /** The large wills of connected clients. */
    WILLS(2),
    /** Searches and pages of dead letters, while they are read. */
    SEARCHES(2),
    /** HTTP replies that carry messages, until the client has taken them. */
    REPLIES(3),
    /** Listings and reports that are not streamed, from the request until the client has taken the reply. */
    REPORTS(2),
    /** HTTP requests that were sent before the reply to an earlier one, until their own is written out. */
    PIPELINES(2);

    private final int sixtyFourths;

    MemoryUse(int sixtyFourths) {
        this.sixtyFourths = sixtyFourths;
    }

    long shareOf(long heapBytes, long directBytes) {
        return (this == PACKETS || this == SOCKETS ? directBytes : heapBytes) / 64 * sixtyFourths;
    }
}
