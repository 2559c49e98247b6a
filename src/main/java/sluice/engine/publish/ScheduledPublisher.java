package sluice.engine.publish;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.runtime.RetryingTask;
import sluice.engine.runtime.Shard;
import sluice.engine.state.OriginNotes;
import sluice.engine.state.OriginToken;
import sluice.engine.state.PublishResult;
import sluice.engine.state.ShardState;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.schedule.Schedule;
import sluice.schedule.ScheduledMessage;
import sluice.session.stored.PublishProgress;
import sluice.setting.Refusal;

/**
 * Publishes a shard's scheduled messages as they come due, a page at a time. A page is sent again under the same token
 * until every result is known. A refused message goes back with what each shard has done, for its next attempt.
 */
public final class ScheduledPublisher {
    private record ReadProgress(OriginToken token) implements StateRequest<Map<Integer, PublishProgress>> {
        @Override
        public Map<Integer, PublishProgress> run(ShardState state) {
            return new OriginNotes(state, token).progress();
        }
    }

    private final int shard;
    private final Shards shards;
    private final Publisher publisher;
    private final RetryingTask task;

    /** Claimed by the last run, for the next. */
    private volatile Schedule.@Nullable Page claimed;

    public ScheduledPublisher(int shard, Shards shards, Publisher publisher) {
        this.shard = shard;
        this.shards = shards;
        this.publisher = publisher;
        task = new RetryingTask(this::run, shards.scheduler(), shards.background());
    }

    public void request() {
        task.request();
    }

    /** It waits until the shard takes clients, since only then does this node know all queues and subscribers. */
    private CompletableFuture<?> run() {
        LocalShard home = shards.get(shard);
        if (publisher.subscribersAreFull()) {
            throw Shard.overloaded();
        }
        Schedule.Page page = claimed;
        claimed = null;
        return page == null
                ? home.clients().opened().thenCompose(opened -> claimAfter(home, schedule -> {}))
                : publish(home, page)
                        .thenCompose(
                                refused -> claimAfter(home, schedule -> schedule.finish(page.sequence(), refused)));
    }

    /** One commit ends a page and claims the next. */
    private CompletableFuture<Void> claimAfter(LocalShard home, Consumer<Schedule> first) {
        return home.ask(state -> {
                    first.accept(state.schedule());
                    return Optional.ofNullable(state.schedule().claim());
                })
                .thenAccept(next -> next.ifPresent(page -> {
                    claimed = page;
                    task.request();
                }));
    }

    /** Gives the refused messages, by index. */
    private CompletableFuture<Map<Integer, Schedule.Refused>> publish(LocalShard home, Schedule.Page page) {
        List<ScheduledMessage> messages = page.messages();
        List<Integer> numbers = IntStream.range(0, messages.size()).boxed().toList();
        Map<Integer, Map<Integer, PublishProgress>> earlier = new HashMap<>();
        for (int number : numbers) {
            if (messages.get(number).isPartlyPublished()) {
                earlier.put(number, read(messages.get(number).progress()));
            }
        }
        Resend resend = new Resend(OriginToken.ofSchedule(shard, page.sequence()), numbers, earlier);
        return publisher
                .channelAt(home)
                .publish(messages.stream().map(ScheduledMessage::message).toList(), resend)
                .thenCompose(results -> refusedAmong(results, resend));
    }

    private CompletableFuture<Map<Integer, Schedule.Refused>> refusedAmong(List<PublishResult> results, Resend resend) {
        Map<Integer, String> reasons = new HashMap<>();
        for (int number = 0; number < results.size(); number++) {
            PublishResult.Problem problem = results.get(number).problem();
            if (problem != null && problem.cause() == PublishResult.Cause.UNKNOWN) {
                throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, problem.reason());
            } else if (problem != null) {
                reasons.put(number, problem.reason());
            }
        }
        if (reasons.isEmpty()) {
            return CompletableFuture.completedFuture(Map.of());
        }
        // Only the shards know all that was done under this token, since an earlier sending may have been cut short.
        return shards.sendToAll(new ReadProgress(resend.token())).thenApply(byShard -> {
            Map<Integer, Schedule.Refused> refused = new HashMap<>();
            reasons.forEach((number, reason) ->
                    refused.put(number, new Schedule.Refused(reason, write(progressOf(number, byShard, resend)))));
            return refused;
        });
    }

    private static Map<Integer, PublishProgress> progressOf(
            int number, List<Map<Integer, PublishProgress>> byShard, Resend resend) {
        Map<Integer, PublishProgress> progress = new TreeMap<>(resend.earlierOf(number));
        for (int shard = 0; shard < byShard.size(); shard++) {
            PublishProgress done = byShard.get(shard).get(number);
            if (done != null) {
                progress.merge(shard, done, PublishProgress::and);
            }
        }
        return progress;
    }

    private static byte[] write(Map<Integer, PublishProgress> byShard) {
        ByteWriter out = new ByteWriter(3 * byShard.size());
        byShard.forEach((shard, done) -> done.writeTo(out.putVar(shard)));
        return out.toBytes();
    }

    private static Map<Integer, PublishProgress> read(byte[] progress) {
        Map<Integer, PublishProgress> byShard = new TreeMap<>();
        for (ByteReader in = new ByteReader(progress); in.hasMore(); ) {
            byShard.put(in.getVarInt(), PublishProgress.read(in));
        }
        return byShard;
    }

    public void close() {
        task.close();
    }
}
