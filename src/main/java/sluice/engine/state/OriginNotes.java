package sluice.engine.state;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.queue.delivery.MessageId;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.schedule.ScheduleId;
import sluice.session.stored.PublishProgress;

/** What one shard has done with the messages of one {@link OriginToken}, by their numbers. */
public final class OriginNotes {
    private static final int MATCHED = 1;
    private static final int STORED = 1 << 1;
    private static final int DUPLICATE = 1 << 2;
    private static final int ID = 1 << 3;
    private static final int SCHEDULED = 1 << 4;

    private final ShardState state;
    private final OriginToken token;
    private final Map<Integer, PublishProgress> progress = new TreeMap<>();

    /** Only for an idempotency key. */
    private final Map<Integer, PublishResult> results = new TreeMap<>();

    public OriginNotes(ShardState state, OriginToken token) {
        this.state = state;
        this.token = token;
        byte[] stored = token.idempotencyKey()
                ? state.idempotency().get(name())
                : state.context().records().get(key());
        ByteReader in = stored == null ? null : new ByteReader(stored);
        if (in != null && in.getLong() == token.sequence()) {
            while (in.hasMore()) {
                int number = in.getVarInt();
                progress.put(number, PublishProgress.read(in));
                if (token.idempotencyKey()) {
                    results.put(number, readResult(in));
                }
            }
        }
    }

    public Map<Integer, PublishProgress> progress() {
        return progress;
    }

    /** Null if it is not remembered. */
    @Nullable
    PublishResult resultOf(int number) {
        return results.get(number);
    }

    void note(int number, PublishProgress done, PublishResult result) {
        progress.put(number, done);
        if (token.idempotencyKey()) {
            results.merge(number, result, PublishResult::and);
        }
    }

    void save() {
        ByteWriter out = new ByteWriter(8 + 4 * progress.size()).putLong(token.sequence());
        progress.forEach((number, done) -> {
            done.writeTo(out.putVar(number));
            PublishResult result = results.get(number);
            if (result != null) {
                write(result, out);
            }
        });
        if (token.idempotencyKey()) {
            state.idempotency().put(name(), out.toBytes());
        } else {
            state.context().records().put(key(), out.toBytes());
        }
    }

    private static void write(PublishResult result, ByteWriter out) {
        MessageId id = result.id();
        PublishResult.Scheduled scheduled = result.scheduled();
        out.putByte((result.matched() ? MATCHED : 0)
                | (result.stored() ? STORED : 0)
                | (result.duplicate() ? DUPLICATE : 0)
                | (id != null ? ID : 0)
                | (scheduled != null ? SCHEDULED : 0));
        if (id != null) {
            out.putInt(id.storeId()).putInt(id.queueId()).putVar(id.offset());
        }
        if (scheduled != null) {
            scheduled.id().writeTo(out).putLong(scheduled.deliverAtMs());
        }
    }

    private static PublishResult readResult(ByteReader in) {
        int flags = in.getByte();
        return new PublishResult(
                (flags & ID) != 0 ? new MessageId(in.getInt(), in.getInt(), in.getVar()) : null,
                (flags & MATCHED) != 0,
                (flags & STORED) != 0,
                (flags & DUPLICATE) != 0,
                List.of(),
                null,
                (flags & SCHEDULED) != 0 ? new PublishResult.Scheduled(ScheduleId.read(in), in.getLong()) : null);
    }

    private String name() {
        return "notes " + token.sender();
    }

    private byte[] key() {
        return Kind.DOCUMENT.key().putText("origin").putText(token.sender()).toBytes();
    }
}
