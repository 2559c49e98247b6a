package sluice.engine.publish;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Shards;
import sluice.engine.state.PublishResult;
import sluice.memory.Account;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.session.Drop;
import sluice.session.Outgoing;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/** The one way in. */
public final class Publisher {
    private final Shards shards;
    private final MemoryPool storing;
    private final MemoryPool subscribers;
    private final SessionlessPublishes onNode;
    private final Map<Integer, DuePublisher> wills = new ConcurrentHashMap<>();
    private final Map<Integer, DuePublisher> events = new ConcurrentHashMap<>();

    public Publisher(Shards shards, MemoryBudget memory) {
        storing = memory.pool(MemoryUse.STORING);
        subscribers = memory.pool(MemoryUse.SUBSCRIBERS);
        this.shards = shards;
        onNode = new SessionlessPublishes(shards, this, storing);
    }

    /** Whether too many messages wait for the disk or for subscribers. Whoever reads messages must stop while it is so. */
    public boolean isFull() {
        return storing.isFull() || subscribersAreFull();
    }

    /** Whether even messages that need no disk must wait. */
    public boolean subscribersAreFull() {
        return subscribers.isFull();
    }

    /** Calls back once, on any thread, when it is worth looking again. */
    public void whenRoom(Runnable resume) {
        (subscribers.isFull() ? subscribers : storing).whenUncrowded(resume);
    }

    /** As {@link PublishChannel#publish}, for a sender with no session. */
    public CompletableFuture<List<PublishResult>> publish(List<Message> messages) {
        return publish(messages, null);
    }

    /** @param resend given if the server may send some of the messages again */
    public CompletableFuture<List<PublishResult>> publish(List<Message> messages, @Nullable Resend resend) {
        if (shards.isClustered()) {
            return onNode.publish(messages, resend);
        }
        LocalShard first = shards.find(Shards.FIRST);
        if (first == null) {
            PublishResult stopping = PublishResult.failed(
                    PublishResult.Cause.UNKNOWN, Refusal.stopping().getMessage());
            return CompletableFuture.completedFuture(Collections.nCopies(messages.size(), stopping));
        }
        return channelAt(first).publish(messages, resend);
    }

    public PublishChannel channelAt(LocalShard home) {
        return new PublishChannel(home, shards, storing.open());
    }

    /** Offers each message to the other members of its shared subscription, and counts it as dropped if none takes it. */
    @SuppressWarnings("FutureReturnValueIgnored") // it never fails
    public void passOn(LocalShard home, List<Outgoing> messages) {
        Account memory = storing.open();
        memory.take(messages.stream()
                .mapToLong(each -> each.message().memoryBytes())
                .sum());
        shards.background()
                .execute(() -> PublishBatch.toShares(messages, home, shards).thenAccept(results -> {
                    memory.close();
                    home.subscribers()
                            .drops()
                            .add(
                                    Drop.SESSION_ENDED,
                                    results.stream()
                                            .filter(result -> result.shares().isEmpty())
                                            .count());
                }));
    }

    /** For a shard that is being opened in this process. */
    public DuePublisher openWills(int shard, ThrottledLog log) {
        DuePublisher opened = new DuePublisher(DuePublisher.Line.WILLS, shard, shards, this, log);
        wills.put(shard, opened);
        return opened;
    }

    /** As {@link #openWills}. */
    public DuePublisher openEvents(int shard, ThrottledLog log) {
        DuePublisher opened = new DuePublisher(DuePublisher.Line.CLIENT_EVENTS, shard, shards, this, log);
        events.put(shard, opened);
        return opened;
    }

    /** As {@link #wills}. */
    public DuePublisher events(int shard) {
        return requireNonNull(events.get(shard));
    }

    /** Of a shard that has been opened in this process. */
    public DuePublisher wills(int shard) {
        return requireNonNull(wills.get(shard));
    }

    /** Deletes every shard's note of a QoS 2 message whose session has ended. */
    @SuppressWarnings("FutureReturnValueIgnored") // a note that stays is harmless: it matches no later session
    public void abandon(Message.Origin origin) {
        shards.sendToAll(new PublishChannel.Release(origin, null));
    }
}
