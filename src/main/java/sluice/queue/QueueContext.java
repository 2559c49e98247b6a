package sluice.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import sluice.queue.dedupe.DedupeMemory;
import sluice.queue.log.ChunkCache;
import sluice.queue.order.LaneMemory;
import sluice.queue.pacing.PermitClient;
import sluice.queue.spec.MqSettings;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardContext;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Units;

/** What the queues of one shard have in common: the settings, the id counter, the chunk cache and the disk. */
final class QueueContext {
    private static final byte[] IDS = Kind.DOCUMENT.key().putText("ids").toBytes();
    private static final byte[] SETTINGS = Kind.DOCUMENT.key().putText("mq").toBytes();

    final ShardContext context;
    final ZoneId zone;
    final long minFreeBytes;
    final ChunkCache chunks;
    final PermitClient permits;
    final LaneMemory laneMemory;
    final DedupeMemory dedupeMemory;

    /** The partitioned queues that need their limits divided anew. */
    final List<String> wantRounds = new ArrayList<>();

    long freeBytes = Units.INFINITE;

    /** Of the ids of the messages that format 1 stored. */
    final int firstIdPrefix;

    private int lastId;
    private MqSettings settings;

    QueueContext(ShardContext context, ZoneId zone, long minFreeBytes) {
        this.context = context;
        this.zone = zone;
        this.minFreeBytes = minFreeBytes;
        permits = new PermitClient(context);
        chunks = new ChunkCache(context.shardId().shards());
        laneMemory = new LaneMemory(context.shardId().shards());
        dedupeMemory = new DedupeMemory(context.records(), context.shardId().shards());
        byte[] ids = context.records().get(IDS);
        firstIdPrefix = ids == null ? 0 : Json.read(ids).path("store").asInt();
        lastId = ids == null
                ? context.shardId().idFloor()
                : Json.read(ids).path("last").asInt();
        settings = storedSettings(context.records());
    }

    static MqSettings storedSettings(Records records) {
        byte[] stored = records.get(SETTINGS);
        return stored == null ? MqSettings.DEFAULT : MqSettings.parse(Json.read(stored), "mq");
    }

    /** @throws Refusal if there are too few for a queue and its first group */
    void checkIdsAreLeft() {
        if (lastId + 2 > context.shardId().lastId()) {
            throw new Refusal(
                    Refusal.Code.MAX_QUEUE_COUNT_REACHED,
                    "This shard has had 16 million queues and groups, and has no ids left.");
        }
    }

    /** For a repair, since the record of the last id may be older than the records that use one. */
    static void reserveIdsUpTo(Records records, int id) {
        byte[] stored = records.get(IDS);
        ObjectNode ids = stored == null ? Json.object() : (ObjectNode) Json.read(stored);
        records.put(
                IDS, Json.write(ids.put("last", Math.max(id, ids.path("last").asInt()))));
    }

    /** For a queue or a group; never used twice. */
    int nextId() {
        lastId++;
        context.records()
                .put(IDS, Json.write(Json.object().put("store", firstIdPrefix).put("last", lastId)));
        return lastId;
    }

    MqSettings settings() {
        return settings;
    }

    void setSettings(MqSettings changed) {
        settings = changed;
        context.records().put(SETTINGS, Json.write(changed.written()));
    }

    boolean diskIsFull() {
        return freeBytes < minFreeBytes;
    }

    boolean diskIsNearlyFull() {
        return freeBytes - minFreeBytes < Math.min(minFreeBytes, 1L << 30);
    }
}
