package sluice.queue.partition;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.ShardId;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;

/**
 * Where the parts of a queue are, as one of them knows it. Each part is an ordinary queue of the same name in a shard of
 * its own. The first holds the settings, and the others follow it. A queue without partitions has just the first.
 *
 * @param queueId the id of the first part, by which messages are addressed to any part
 * @param index of this part
 * @param shards of each part, those that are still being made included
 * @param width how many parts take messages; 0 until all the parts of a new queue exist
 * @param raises the oldest first
 */
public record Layout(int queueId, int index, List<Integer> shards, int width, List<Raise> raises) {
    /**
     * A change of the width.
     *
     * @param offset the next offset of this part when it began to pass on the keys that moved
     * @param atMs the wall time of that
     */
    public record Raise(int from, int to, long offset, long atMs) {}

    /** Of a queue that has one part. */
    public static Layout whole(int queueId, ShardId shard) {
        return new Layout(queueId, 0, List.of(shard.shard()), 1, List.of());
    }

    /** @throws Refusal if a server with so many shards cannot give each part one */
    public static void checkFits(int partitions, int shards, String path) {
        if (partitions > shards) {
            throw new Fields(Json.object(), path)
                    .bad("partitions", Problem.TOO_MANY_PARTITIONS.with(partitions, shards));
        }
    }

    /**
     * The part for a key, among so many. Stored messages were placed by it, so it must never change.
     *
     * <p>A queue that began with a part in every shard keeps a key in the shard of the session of that name, so a device's own
     * messages are not forwarded. Each added part takes an equal share from every earlier one, and no key moves between earlier parts.
     */
    public int partOf(String key, int among) {
        int atFirst = Math.max(1, raises.isEmpty() ? width : raises.get(0).from());
        int part = Math.floorMod(ShardId.slotOf(key.getBytes(UTF_8)) - shards.get(0), atFirst);
        for (int added = atFirst; added < among; added++) {
            long mixed = ((long) key.hashCode() << 32 | added) * 0x9E3779B97F4A7C15L;
            mixed = (mixed ^ mixed >>> 32) * 0xD6E8FEB86659FD93L;
            mixed = (mixed ^ mixed >>> 32) * 0xD6E8FEB86659FD93L;
            part = (mixed >>> 33) % (added + 1) == 0 ? added : part;
        }
        return part;
    }

    public boolean isFirst() {
        return index == 0;
    }

    public boolean isPartitioned() {
        return shards.size() > 1;
    }

    /** False for an added part until it hears that the width has been raised. Messages may reach it before that. */
    public boolean isInUse() {
        return index == 0 || index < width;
    }

    /** Among how many parts this one divides the queue's limits. */
    public int sharers() {
        return Math.max(1, isInUse() ? width : shards.size());
    }

    /** Whether some parts take no messages yet. */
    public boolean isGrowing() {
        return width < shards.size();
    }

    /** With shards for more parts: those that follow the first part's. */
    public Layout planned(int partitions, int shardCount, boolean isNew) {
        Set<Integer> chosen = new LinkedHashSet<>(shards);
        for (int step = 1; chosen.size() < partitions; step++) {
            chosen.add((shards.get(0) + step) % shardCount);
        }
        return new Layout(queueId, index, List.copyOf(chosen), isNew ? 0 : width, raises);
    }

    /** Once so many parts exist. */
    public Layout widened(int to, long nextOffset, long wallMs) {
        List<Raise> all = new ArrayList<>(raises);
        if (width > 0) {
            all.add(new Raise(width, to, nextOffset, wallMs));
        }
        return new Layout(queueId, index, shards, to, List.copyOf(all));
    }

    /**
     * The first part's layout as the part in another shard is to have it.
     *
     * @param known the raises that the part has made already
     */
    public Layout forPartIn(int shard, List<Raise> known, long nextOffset, long wallMs) {
        List<Raise> own = raises.stream()
                .map(raise -> known.stream()
                        .filter(each -> each.to() == raise.to())
                        .findFirst()
                        .orElse(new Raise(raise.from(), raise.to(), nextOffset, wallMs)))
                .toList();
        return new Layout(queueId, shards.indexOf(shard), shards, width, own);
    }

    /** The part to which a key went from this one; this one's own index if the key has stayed. */
    public int nextPartOf(String key) {
        for (Raise raise : raises) {
            int part = partOf(key, raise.to());
            if (index < raise.from() && part >= raise.from()) {
                return part;
            }
        }
        return index;
    }

    /** The raise that added this part; null if the queue began with it. */
    public @Nullable Raise addedBy() {
        return raises.stream()
                .filter(raise -> raise.from() <= index && index < raise.to())
                .findFirst()
                .orElse(null);
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(32).putInt(queueId).putVar(index).putVar(shards.size());
        shards.forEach(out::putVar);
        out.putVar(width).putVar(raises.size());
        raises.forEach(raise -> out.putVar(raise.from())
                .putVar(raise.to())
                .putVar(raise.offset())
                .putVar(raise.atMs()));
        return out.toBytes();
    }

    public static Layout read(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        int queueId = in.getInt();
        int index = in.getVarInt();
        List<Integer> shards = Stream.generate(in::getVarInt).limit(in.getVar()).toList();
        int width = in.getVarInt();
        List<Raise> raises = Stream.generate(() -> new Raise(in.getVarInt(), in.getVarInt(), in.getVar(), in.getVar()))
                .limit(in.getVar())
                .toList();
        return new Layout(queueId, index, shards, width, raises);
    }
}
