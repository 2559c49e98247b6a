package sluice.engine.admin;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.message.TopicFilter;
import sluice.schedule.Schedule;
import sluice.schedule.Schedule.Cancellation;
import sluice.schedule.Schedule.Cursor;
import sluice.schedule.Schedule.Listing;
import sluice.schedule.ScheduleId;
import sluice.schedule.ScheduleTotals;
import sluice.setting.Json;

/** Lists and cancels scheduled messages in slices, so that millions of them never hold up publishers. */
public final class ScheduleAdmin {
    private record ListPage(@Nullable String key, @Nullable TopicFilter topic, Cursor from, int limit)
            implements StateRequest<Listing> {
        @Override
        public Listing run(ShardState state) {
            return state.schedule().list(key, topic, from, limit);
        }
    }

    /**
     * One slice of a cancellation, by id or else by key. Its result includes the slices before it.
     *
     * @param before the result so far
     */
    private record Cancel(@Nullable ScheduleId id, String key, Cancellation before, String actor)
            implements StateRequest<Cancellation> {
        @Override
        public Cancellation run(ShardState state) {
            Schedule schedule = state.schedule();
            Cancellation slice = id != null
                    ? schedule.cancel(id)
                    : schedule.cancel(key, Objects.requireNonNullElse(before.next(), Cursor.START));
            long cancelled = before.cancelled() + slice.cancelled();
            if (slice.next() == null && cancelled > 0) {
                ObjectNode detail = id != null
                        ? Json.object().put("id", id.toString())
                        : Json.object().put("key", key);
                state.audit().add(actor, "cancel_scheduled", "", "", detail.put("messages", cancelled));
            }
            return new Cancellation(
                    cancelled,
                    before.claimed() + slice.claimed(),
                    before.partlyPublished() + slice.partlyPublished(),
                    slice.next());
        }
    }

    private record ReadTotals() implements StateRequest<ScheduleTotals> {
        @Override
        public ScheduleTotals run(ShardState state) {
            return state.schedule().totals();
        }
    }

    /** A search that has found nothing in this time gives an empty page, with the place to go on from. */
    private static final long SEARCH_NS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A message that is being published may be refused and wait again, so a cancellation waits so long to see. */
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(5);

    private static final long ASK_AGAIN_MS = 20;
    private static final Cancellation NOTHING_YET = new Cancellation(0, 0, 0, null);

    private final Shards shards;

    public ScheduleAdmin(Shards shards) {
        this.shards = shards;
    }

    /** Soonest first. A page can be shorter than the limit, or empty, and still not be the last. */
    public CompletableFuture<Listing> list(@Nullable String key, @Nullable TopicFilter topic, Cursor from, int limit) {
        return search(new ListPage(key, topic, from, limit), shards.scheduler().nanoTime());
    }

    private CompletableFuture<Listing> search(ListPage slice, long sinceNs) {
        return shards.send(Shards.FIRST, slice)
                .thenCompose(page -> page.messages().isEmpty()
                                && page.next() != null
                                && shards.scheduler().nanoTime() - sinceNs < SEARCH_NS
                        ? search(new ListPage(slice.key(), slice.topic(), page.next(), slice.limit()), sinceNs)
                        : CompletableFuture.completedFuture(page));
    }

    public CompletableFuture<Cancellation> cancel(ScheduleId id, String actor) {
        return cancelPatiently(
                new Cancel(id, "", NOTHING_YET, actor), shards.scheduler().nanoTime());
    }

    public CompletableFuture<Cancellation> cancel(String key, String actor) {
        return cancelPatiently(
                new Cancel(null, key, NOTHING_YET, actor), shards.scheduler().nanoTime());
    }

    private CompletableFuture<Cancellation> cancelPatiently(Cancel first, long sinceNs) {
        return cancelSlices(first).thenCompose(pass -> {
            if (pass.claimed() == 0 || shards.scheduler().nanoTime() - sinceNs >= PATIENCE_NS) {
                return CompletableFuture.completedFuture(pass);
            }
            CompletableFuture<Void> paused = new CompletableFuture<>();
            shards.scheduler().schedule(() -> paused.complete(null), ASK_AGAIN_MS);
            return paused.thenCompose(over -> cancelPatiently(first, sinceNs))
                    .thenApply(rest -> new Cancellation(
                            pass.cancelled() + rest.cancelled(), rest.claimed(), rest.partlyPublished(), null));
        });
    }

    private CompletableFuture<Cancellation> cancelSlices(Cancel slice) {
        return shards.send(Shards.FIRST, slice)
                .thenCompose(soFar -> soFar.next() == null
                        ? CompletableFuture.completedFuture(soFar)
                        : cancelSlices(new Cancel(slice.id(), slice.key(), soFar, slice.actor())));
    }

    public CompletableFuture<ScheduleTotals> totals() {
        return shards.send(Shards.FIRST, new ReadTotals());
    }
}
