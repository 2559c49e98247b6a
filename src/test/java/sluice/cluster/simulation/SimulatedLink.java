package sluice.cluster.simulation;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import sluice.engine.consume.ConsumerRef;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.ShardRequest;
import sluice.queue.delivery.Delivery;
import sluice.setting.Refusal;

/** One node's connection to a shard on another. Each end learns of a break by itself, as with TCP. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SimulatedLink implements ShardPort {
    static final long SILENCE_MS = 8000;
    private static final long RETIRE_MS = 2000;
    private static final Map<Class<?>, Class<?>[]> COMPONENTS = new ConcurrentHashMap<>();

    final SimulatedProcess.Pipe requests;
    final SimulatedProcess.Pipe replies;

    /** Completes at the sender when nothing more should be sent this way. */
    final CompletableFuture<Void> retired = new CompletableFuture<>();

    final CompletableFuture<Void> closedAtOwner = new CompletableFuture<>();

    private final SimulatedProcess sender;
    private final SimulatedProcess owner;
    private final ShardPort shard;
    private final ConsumerRef.Receiver consumers;
    private final List<CompletableFuture<?>> awaited = new ArrayList<>();
    private boolean closedAtSender;

    SimulatedLink(SimulatedProcess sender, SimulatedProcess owner, ShardPort shard, ConsumerRef.Receiver local) {
        this.sender = sender;
        this.owner = owner;
        this.shard = shard;
        requests = owner.executor("requests");
        replies = sender.executor("replies");
        consumers = new ConsumerRef.Receiver() {
            @Override
            public void deliver(long id, List<Delivery> deliveries) {
                toSender(() -> local.deliver(id, deliveries));
            }

            @Override
            public void dropped(long id, String reason) {
                toSender(() -> local.dropped(id, reason));
            }
        };
        watch(sender, owner, this::closeAtSender, 0);
        watch(owner, sender, this::closeAtOwner, 0);
    }

    private void watch(SimulatedProcess here, SimulatedProcess there, Runnable close, long silentMs) {
        if (silentMs >= SILENCE_MS) {
            close.run();
        } else if (!closedAtSender || !closedAtOwner.isDone()) {
            here.schedule(() -> watch(here, there, close, there.isRunning() ? 0 : silentMs + 1000), 1000);
        }
    }

    private void toOwner(Runnable arrival) {
        if (!closedAtSender) {
            requests.execute(() -> {
                if (!closedAtOwner.isDone()) {
                    arrival.run();
                }
            });
        }
    }

    private void toSender(Runnable arrival) {
        if (!closedAtOwner.isDone()) {
            replies.execute(() -> {
                if (!closedAtSender) {
                    arrival.run();
                }
            });
        }
    }

    @Override
    public <R> CompletableFuture<R> send(ShardRequest<R> request) {
        if (closedAtSender) {
            return CompletableFuture.failedFuture(broken());
        }
        CompletableFuture<R> reply = new CompletableFuture<>();
        awaited.add(reply);
        toOwner(() -> shard.send(received(request))
                .whenComplete((result, failure) -> toSender(() -> {
                    awaited.removeIf(each -> each == reply);
                    if (failure == null) {
                        reply.complete(result);
                    } else {
                        reply.completeExceptionally(Invariant.refusalIn(failure));
                    }
                    hangUpIfDone();
                })));
        return reply;
    }

    @Override
    public void tell(ShardNotice notice) {
        toOwner(() -> shard.tell(received(notice)));
    }

    /** As the codec does, makes the request's consumer lead back through this link. */
    @SuppressWarnings("unchecked")
    private <T> T received(T request) {
        Class<?>[] types = COMPONENTS.computeIfAbsent(
                request.getClass(),
                type -> Stream.of(type.getRecordComponents())
                        .map(RecordComponent::getType)
                        .toArray(Class<?>[]::new));
        if (!List.of(types).contains(ConsumerRef.class)) {
            return request;
        }
        try {
            List<Object> values = new ArrayList<>();
            for (RecordComponent component : request.getClass().getRecordComponents()) {
                Method accessor = component.getAccessor();
                accessor.setAccessible(true);
                Object value = accessor.invoke(request);
                values.add(value instanceof ConsumerRef ref ? new ConsumerRef(consumers, ref.id()) : value);
            }
            Constructor<?> constructor = request.getClass().getDeclaredConstructor(types);
            constructor.setAccessible(true);
            return (T) constructor.newInstance(values.toArray());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** At the owner, whose shard is about to close. */
    void askToRetire() {
        toSender(this::retire);
    }

    void retire() {
        if (retired.complete(null)) {
            sender.schedule(this::hangUpIfDone, 0);
            sender.schedule(this::closeAtSender, RETIRE_MS);
        }
    }

    private void hangUpIfDone() {
        if (retired.isDone() && awaited.isEmpty()) {
            closeAtSender();
        }
    }

    /** Each end closes after its delay. What has not arrived by then is lost. */
    void sever(long atSenderMs, long atOwnerMs) {
        sender.schedule(this::closeAtSender, atSenderMs);
        owner.schedule(this::closeAtOwner, atOwnerMs);
    }

    private void closeAtSender() {
        toOwner(this::closeAtOwner);
        closedAtSender = true;
        retired.complete(null);
        List.copyOf(awaited).forEach(reply -> reply.completeExceptionally(broken()));
        awaited.clear();
    }

    void closeAtOwner() {
        toSender(this::closeAtSender);
        if (closedAtOwner.complete(null)) {
            shard.tell(ConsumerRef.withdrawAll(consumers));
        }
    }

    private static Refusal broken() {
        return new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "The link broke before the shard had answered.");
    }
}
