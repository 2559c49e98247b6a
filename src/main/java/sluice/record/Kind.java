package sluice.record;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Every kind of stored record. A key is the kind's code and then the parts named here. Codes are part of the stored
 * format: never change or reuse one.
 */
public enum Kind {
    /** No parts: the epoch and sequence number of the last batch, and how many messages have been enqueued. */
    JOURNAL_POSITION(0x01, Family.STATE),
    /** A name, and for an alert its id: a JSON document that belongs to the whole shard. */
    DOCUMENT(0x02, Family.STATE),
    /** A rising number: who did what. */
    AUDIT(0x03, Family.STATE),

    /** No parts: how much of the cluster's journal this copy holds. Each node has its own, and it is never journalled. */
    REPLICA_POSITION(0x04, Family.STATE),
    /** No parts: the last readings of the shard's clock, and how its earlier times convert. With a 1: its unconfirmed jump. */
    CLOCK(0x05, Family.STATE),
    /** A name: a shared rate limit's settings, as JSON. */
    RATE_LIMIT(0x06, Family.STATE),
    /** The same name: what has been used of that limit, and how many of its permits are out. */
    RATE_LIMIT_LEDGER(0x07, Family.STATE),

    /** Queue id: its settings, as JSON. */
    QUEUE(0x10, Family.STATE),
    /** Queue id: the bounds of its log. */
    LOG_BOUNDS(0x11, Family.STATE),
    /** Queue id: its counts of messages not enqueued. */
    QUEUE_TOTALS(0x12, Family.STATE),
    /** Queue id, last offset: a chunk of messages. */
    CHUNK(0x13, Family.LOG),
    /** Queue id, offset bucket, key, offset: nothing. */
    KEY_INDEX(0x14, Family.INDEX),
    /** Queue id, key: the offset and event time of a last value. */
    LAST_VALUE(0x15, Family.INDEX),
    /** Queue id, generation, dedupe id and, for an earlier payload of that id, its hash: a further use of an id. */
    DEDUPE(0x16, Family.INDEX),
    /** Queue id: when each generation of dedupe ids began. */
    DEDUPE_GENERATIONS(0x17, Family.STATE),
    /** Queue id: which part of a partitioned queue it is, and where the others are. Empty once the queue is deleted. */
    LAYOUT(0x18, Family.STATE),
    /** Queue id, generation, block: dedupe ids, each with its first use. In blob files they would keep removed messages on disk. */
    DEDUPE_LOG(0x19, Family.INDEX),
    /** Queue id, generation, level, first block, 0 or 1, page: sorted pointers to those blocks, or their Bloom filter. */
    DEDUPE_RUN(0x1A, Family.INDEX),
    /** Queue id, generation: the seed of its fingerprints, and its sorted runs. */
    DEDUPE_INDEX(0x1B, Family.STATE),
    /** Page: bounds on the counters in the dedupe ids of all queues. */
    DEDUPE_COUNTERS(0x1C, Family.STATE),
    /** Queue id, block: the priorities of 2,048 messages, a byte each. A block of ordinary priority is not stored. */
    PRIORITIES(0x1E, Family.INDEX),
    /** Queue id: the random part of its messages' ids, by range of offsets. */
    ID_RANGES(0x1F, Family.STATE),

    /** Queue id, group id: its settings, as JSON. */
    GROUP(0x20, Family.STATE),
    /** Queue id, group id: its totals. */
    LEDGER(0x21, Family.STATE),
    /** Queue id, group id (0 for the holes in the log), page: the marks on 65,536 offsets. */
    PAGE(0x22, Family.STATE),
    /** Queue id, group id, page: what the last reset changed there. */
    UNDO_PAGE(0x23, Family.STATE),
    /** Queue id, group id, offset: the attempts and errors of a message that has failed. */
    FAILURE(0x24, Family.INDEX),
    /** Queue id, group id, due time, offset: nothing. */
    RETRY_DUE(0x25, Family.INDEX),
    /** Queue id, group id, offset: a dead or redriven message's own copy, with its attempts and errors. */
    DEAD_LETTER(0x26, Family.INDEX),
    /** Queue id, group id, time of death, offset: nothing. */
    DEAD_SINCE(0x27, Family.INDEX),
    /** Queue id, group id, key: an offset below which that key has nothing unfinished. Only a hint. */
    KEY_PROGRESS(0x28, Family.INDEX),
    /** Queue id, group id: its failures, counted by reason. */
    ERRORS(0x29, Family.STATE),
    /** Queue id, group id, key, offset: nothing. A dead letter with that key was redriven. */
    REDRIVEN_KEY(0x2A, Family.INDEX),
    /** Queue id, group id, priority, due time, offset: nothing. Retries of ordinary priority are in RETRY_DUE. */
    PRIORITY_RETRY_DUE(0x2B, Family.INDEX),
    /** Queue id, group id, priority, hash of the tenant, tenant, last offset: offsets of that lane's messages. */
    LANE(0x2C, Family.INDEX),
    /** Queue id, group id, and 0: how far its lanes are stored. Or with a priority: whose turn is next there. */
    LANE_PROGRESS(0x2D, Family.STATE),
    /** Queue id, group id, key: when the key's latest messages went out, and which ones its rate limit holds. */
    KEY_RATE(0x2E, Family.INDEX),
    /** Queue id, group id, time, key: nothing. The key's rate limit lets another message go at that time. */
    KEY_RATE_DUE(0x2F, Family.INDEX),

    /** Hash slot, client id: a persistent session's last connection and its expiry. */
    SESSION(0x30, Family.INDEX),
    /** Hash slot, client id, filter: a subscription's options. */
    SESSION_SUBSCRIPTION(0x31, Family.INDEX),
    /** Hash slot, client id: which of its messages wait, and which are in flight. */
    SESSION_BACKLOG(0x32, Family.INDEX),
    /** Hash slot, client id, sequence number: a message for it; nothing once a QoS 2 message has been received. */
    SESSION_MESSAGE(0x33, Family.INDEX),
    /** Hash slot, client id, packet id: how far a QoS 2 message from it has got in this shard. It awaits PUBREL. */
    SESSION_RECEIVED(0x34, Family.INDEX),
    /** Hash slot, client id: its will message. */
    SESSION_WILL(0x35, Family.INDEX),
    /** A rising number: a message that has yet to be copied to the sessions that subscribe to it. */
    FAN_OUT(0x36, Family.INDEX),
    /** No parts: the last client id that has its copy of the first such message. */
    FAN_OUT_PROGRESS(0x37, Family.STATE),
    /** Topic: its retained message. */
    RETAINED(0x38, Family.INDEX),
    /** Expiry time, topic: nothing. */
    RETAINED_DUE(0x39, Family.INDEX),
    /** No parts: how many messages are retained. */
    RETAINED_COUNT(0x3A, Family.STATE),
    /** A rising number: a will that is due, and has yet to be published to the other shards. */
    WILL_DUE(0x3B, Family.INDEX),

    /** Queue id, group id, tier, slot: one point of its history, or its baseline. */
    HISTORY(0x50, Family.STATE),

    /** Queue id, group id: the cures that the autopilot has in force, as JSON. */
    OVERRIDES(0x5A, Family.STATE),
    /** Whether it is overdue, timeline, due time, number: a scheduled message. */
    SCHEDULED(0x51, Family.LOG),
    /** Its key, and then the parts of a scheduled message: nothing. */
    SCHEDULED_KEY(0x52, Family.INDEX),
    /** No parts: the totals of scheduled messages, and the size and start of each part of their index. */
    SCHEDULED_TOTALS(0x53, Family.STATE),
    /** No parts: which scheduled messages are being published. */
    SCHEDULED_CLAIM(0x54, Family.STATE),
    /** A name: when it was written, and what is remembered of a request with an idempotency key. */
    IDEMPOTENCY(0x55, Family.INDEX),
    /** Time of writing, name: nothing. */
    IDEMPOTENCY_SINCE(0x56, Family.INDEX),

    /** What it is on, name or address: a ban. */
    BAN(0x64, Family.STATE),
    /** Client id: a client that is connected. Kept only while something takes client events. */
    PRESENCE(0x65, Family.INDEX),
    /** A rising number: a client event that has yet to be published. */
    CLIENT_EVENT_DUE(0x66, Family.INDEX);

    /** Records that are written and read alike share a column family. */
    public enum Family {
        /** Small, and rewritten often. */
        STATE,
        /** Large, written once and read in order. */
        LOG,
        /** Many, small, and looked up by key. */
        INDEX
    }

    private static final Map<Byte, Kind> BY_CODE =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(kind -> kind.code, kind -> kind));

    private final byte code;
    private final Family family;

    Kind(int code, Family family) {
        this.code = (byte) code;
        this.family = family;
    }

    public static Kind of(byte[] key) {
        return requireNonNull(BY_CODE.get(key[0]), "a key of no known kind");
    }

    public Family family() {
        return family;
    }

    /** Starts a key of this kind. */
    public ByteWriter key() {
        return new ByteWriter(32).putByte(code);
    }
}
