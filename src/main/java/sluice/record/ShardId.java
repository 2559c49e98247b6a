package sluice.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.zip.CRC32C;

/**
 * One of a server's shards, and the rules by which any process finds the shard of a queue or a session. They are part
 * of the stored format.
 */
public record ShardId(int shard, int shards) {
    public static final ShardId ALONE = new ShardId(0, 1);
    /** The shard that also holds what belongs to the whole server. */
    public static final int FIRST = 0;

    public static final int MAX_SHARDS = 64;

    private static final int ID_BITS = 24;
    private static final int SLOTS = 1024;

    /** The ids of this shard's queues and groups are above this. */
    public int idFloor() {
        return shard << ID_BITS;
    }

    public int lastId() {
        return idFloor() + (1 << ID_BITS) - 1;
    }

    /** Any number has a shard, since a receipt may be made up. */
    public static int ofId(int id, int shards) {
        return (id >>> ID_BITS) % shards;
    }

    public static int ofClient(String clientId, int shards) {
        return ofSlot(slotOf(clientId.getBytes(UTF_8)), shards);
    }

    public static int ofSlot(int slot, int shards) {
        return slot % shards;
    }

    /** What the keys of a session start with. */
    public static int slotOf(byte[] clientId) {
        CRC32C hash = new CRC32C();
        hash.update(clientId);
        return (int) (hash.getValue() % SLOTS);
    }
}
