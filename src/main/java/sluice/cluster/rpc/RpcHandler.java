package sluice.cluster.rpc;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.consume.ConsumerRef;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.ShardRequest;
import sluice.queue.delivery.Delivery;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/** The shard's end of an RPC link: runs what another node sends, and stands for that node's consumers. */
@SuppressWarnings("FutureReturnValueIgnored") // the callback handles both outcomes
final class RpcHandler extends RpcChannel implements ConsumerRef.Receiver {
    private static final Logger LOG = LoggerFactory.getLogger(RpcHandler.class);

    private final ShardPort shard;
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);

    RpcHandler(Channel channel, ShardPort shard) {
        super(channel);
        this.shard = shard;
    }

    @Override
    void received(Frame frame, long number, ByteBuf body) throws IOException {
        switch (frame) {
            case NOTICE -> {
                try {
                    shard.tell(Codec.readRequest(body, ShardNotice.class, this));
                } catch (IOException e) {
                    log.warn("cluster_notice_ignored", () -> unreadable(e).getMessage());
                }
            }
            case REQUEST ->
                run(body).whenComplete((result, failure) -> {
                    if (failure == null) {
                        send(Frame.RESULT, number, out -> Codec.write(result, out));
                    } else {
                        send(Frame.REFUSAL, number, out -> Codec.write(refused(failure), out));
                    }
                });
            default -> throw new IllegalArgumentException("A shard is not sent " + frame + ".");
        }
    }

    private CompletableFuture<?> run(ByteBuf body) {
        try {
            ShardRequest<?> request = Codec.readRequest(body, ShardRequest.class, this);
            return shard.send(request);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(unreadable(e));
        }
    }

    private static Refused refused(Throwable failure) {
        if ((failure instanceof CompletionException ? failure.getCause() : failure) instanceof Refusal refusal) {
            return new Refused(refusal.code(), refusal.field(), refusal.getMessage(), refusal.wording());
        }
        LOG.error("cluster_errand_failed", failure);
        return new Refused(
                Refusal.Code.SERVICE_UNAVAILABLE,
                "",
                "An internal error occurred; the log of the shard's owner has it.",
                null);
    }

    @Override
    public void deliver(long id, List<Delivery> deliveries) {
        send(Frame.DELIVERIES, id, out -> Codec.write(new Deliveries(deliveries), out));
    }

    @Override
    public void dropped(long id, String reason) {
        send(Frame.DROPPED, id, out -> Codec.write(reason, out));
    }

    void retire() {
        send(Frame.RETIRE, 0, out -> {});
    }

    @Override
    void closed() {
        shard.tell(ConsumerRef.withdrawAll(this));
    }
}
