package sluice.engine.publish;

import java.util.concurrent.CompletableFuture;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.MessageRouter;
import sluice.engine.state.OriginToken;
import sluice.engine.state.ShardState;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Records;
import sluice.setting.Refusal;

/**
 * Remembers, in the first shard, the requests that came with an idempotency key. A request is noted before it
 * publishes, and publishes under a token, so a repeat of one that was cut short only does what is left.
 */
public final class IdempotencyKeys {
    /**
     * The first request with a key.
     *
     * @param fingerprint of its body
     * @param reply empty until it has been given one
     */
    public record Request(String name, long sequence, byte[] fingerprint, byte[] reply) {
        public OriginToken token() {
            return new OriginToken(name, sequence, true);
        }

        private void save(ShardState state) {
            state.idempotency()
                    .put(
                            name,
                            new ByteWriter(64 + reply.length)
                                    .putLong(sequence)
                                    .putBytes(fingerprint)
                                    .putBytes(reply)
                                    .toBytes());
        }
    }

    private record Begin(String name, byte[] fingerprint) implements StateRequest<Request> {
        @Override
        public Request run(ShardState state) {
            byte[] stored = state.idempotency().get(name);
            if (stored != null) {
                ByteReader in = new ByteReader(stored);
                return new Request(name, in.getLong(), in.getBytes(), in.getBytes());
            }
            if (state.isDiskLow()) {
                throw new Refusal(Refusal.Code.TOO_MANY_REQUESTS, MessageRouter.LOW_DISK);
            }
            Request first = new Request(name, state.context().nowMs(), fingerprint, Records.NO_VALUE);
            first.save(state);
            return first;
        }
    }

    private record Finish(Request request) implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            request.save(state);
            return null;
        }
    }

    private final Shards shards;

    public IdempotencyKeys(Shards shards) {
        this.shards = shards;
    }

    /** Gives the first request of that name, which is this one if no other has come within a day. */
    public CompletableFuture<Request> begin(String name, byte[] fingerprint) {
        return shards.send(Shards.FIRST, new Begin(name, fingerprint));
    }

    public CompletableFuture<Void> finish(Request request, byte[] reply) {
        return shards.send(
                Shards.FIRST,
                new Finish(new Request(request.name(), request.sequence(), request.fingerprint(), reply)));
    }
}
