package sluice.cluster.rpc;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import sluice.engine.consume.ConsumerRef;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.ShardRequest;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** A node's way to a shard on another. Safe on any thread. */
@SuppressWarnings("FutureReturnValueIgnored") // nothing waits for a close
final class RpcClient extends RpcChannel implements ShardPort {
    private record Awaited<R>(CompletableFuture<R> reply, ShardRequest<R> request) {
        void complete(Frame frame, ByteBuf body) {
            try {
                if (frame == Frame.RESULT) {
                    reply.complete(Codec.<R>read(body, Codec.resultOf(request.getClass())));
                } else {
                    Refused refused = Codec.read(body, Refused.class);
                    reply.completeExceptionally(refused.toRefusal());
                }
            } catch (IOException e) {
                reply.completeExceptionally(unreadable(e));
            }
        }
    }

    /** For the answers that are under way when the shard moves. An owner that sends heartbeats gets longer. */
    private static final long RETIRE_WITHIN_MS = 2000;

    private static final int RETIRE_EXTENSIONS = 2;

    private final int shard;
    private final ConsumerRef.Receiver consumers;
    private final Map<Long, Awaited<?>> awaited = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final CompletableFuture<Void> retired = new CompletableFuture<>();

    RpcClient(Channel channel, int shard, ConsumerRef.Receiver consumers) {
        super(channel);
        this.shard = shard;
        this.consumers = consumers;
    }

    /** Completes, on the event loop, when nothing more should be sent this way. */
    CompletableFuture<Void> retired() {
        return retired;
    }

    @Override
    public <R> CompletableFuture<R> send(ShardRequest<R> request) {
        long number = numbers.incrementAndGet();
        CompletableFuture<R> reply = new CompletableFuture<>();
        awaited.put(number, new Awaited<>(reply, request));
        send(Frame.REQUEST, number, out -> Codec.writeRequest(request, out));
        if (!channel.isActive()) {
            reply.completeExceptionally(broken());
        }
        return reply;
    }

    @Override
    public void tell(ShardNotice notice) {
        send(Frame.NOTICE, 0, out -> Codec.writeRequest(notice, out));
    }

    @Override
    void received(Frame frame, long number, ByteBuf body) throws IOException {
        switch (frame) {
            case RESULT, REFUSAL -> {
                requireNonNull(awaited.get(number)).complete(frame, body);
                awaited.remove(number);
                closeIfDone();
            }
            case DELIVERIES ->
                consumers.deliver(number, Codec.read(body, Deliveries.class).deliveries());
            case DROPPED -> consumers.dropped(number, Codec.read(body, String.class));
            case RETIRE -> retire();
            default -> throw new IllegalArgumentException("A shard does not send " + frame + ".");
        }
    }

    /** On the event loop. */
    void retire() {
        if (retired.complete(null)) {
            later(this::closeIfDone);
            closeLater(RETIRE_EXTENSIONS);
        }
    }

    private void closeLater(int extensions) {
        long before = framesRead;
        Runnable check = () -> {
            if (extensions > 0 && framesRead > before) {
                closeLater(extensions - 1);
            } else {
                channel.close();
            }
        };
        channel.eventLoop().schedule(check, RETIRE_WITHIN_MS, TimeUnit.MILLISECONDS);
    }

    private void closeIfDone() {
        if (retired.isDone() && awaited.isEmpty()) {
            channel.close();
        }
    }

    @Override
    void closed() {
        retired.complete(null);
        awaited.values().forEach(each -> each.reply().completeExceptionally(broken()));
    }

    private Refusal broken() {
        return new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, Problem.LINK_BROKEN.with(shard));
    }
}
