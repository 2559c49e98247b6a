package sluice.engine.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.state.ShardState;
import sluice.queue.Queue;
import sluice.queue.delivery.MessageId;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.log.StoredMessage;
import sluice.queue.progress.Failure;
import sluice.record.ShardClock;
import sluice.setting.Fields;
import sluice.setting.Json;

/** Lists, redrives and deletes dead letters in slices, so that a million of them never hold up publishers. */
public final class DeadLetterAdmin {
    /**
     * Which letters are meant: those with the given ids, else those with the given reason, else all.
     *
     * @param reason matches an error that contains it, or that is the same once ids and numbers are folded out
     * @param untilMs letters that died after this time are left out
     * @param exhaustedSinceMs if not 0, only letters that first ran out of attempts from this time on
     */
    public record Choice(
            @Nullable List<MessageId> ids,
            @Nullable String reason,
            @Nullable Long untilMs,
            long exhaustedSinceMs) {
        public static final Choice ALL = new Choice(null, null, null);

        public Choice(@Nullable List<MessageId> ids, @Nullable String reason, @Nullable Long untilMs) {
            this(ids, reason, untilMs, 0);
        }

        public DeadLetterOperations.Selection in(Queue queue, ShardClock clock) {
            NavigableSet<Long> offsets = ids == null
                    ? null
                    : ids.stream()
                            .filter(id -> id.equals(queue.idOf(id.offset())))
                            .map(MessageId::offset)
                            .collect(Collectors.toCollection(TreeSet::new));
            return new DeadLetterOperations.Selection(
                    offsets, reason, untilMs == null ? Long.MAX_VALUE : clock.toShardTime(untilMs), exhaustedSinceMs);
        }
    }

    /** @param failure its {@code atMs} is the time of death */
    public record Letter(MessageId id, StoredMessage message, Failure failure) {}

    /**
     * @param next the place that the next page starts from; null on the last
     * @param held how many dead letters the group has in all
     */
    public record Listing(List<Letter> letters, @Nullable Long next, long held) {
        private long bytes() {
            return letters.stream()
                    .mapToLong(letter -> letter.message().message().weight())
                    .sum();
        }

        private Listing then(Listing later, @Nullable Long next) {
            return new Listing(
                    Stream.concat(letters.stream(), later.letters.stream()).toList(), next, held);
        }
    }

    private enum Action {
        COUNT,
        COUNT_REDRIVABLE,
        REDRIVE,
        DELETE_DEAD
    }

    private record Step(long done, @Nullable Long next) {}

    private record ListPage(String queue, String group, Choice choice, long fromOffset, int limit)
            implements ShardRequest<Listing> {
        @Override
        public CompletableFuture<Listing> handle(LocalShard shard) {
            return shard.askSlice(this::run);
        }

        private Listing run(ShardState state) {
            Queue found = state.queues().get(queue);
            DeadLetterOperations operations = found.groups().get(group).deadLetters();
            DeadLetterOperations.Slice page =
                    operations.list(choice.in(found, state.context().clock()), fromOffset, limit);
            return new Listing(
                    page.letters().stream()
                            .map(failure ->
                                    letter(found, failure, state.context().clock()))
                            .toList(),
                    page.next(),
                    operations.count());
        }

        private static Letter letter(Queue queue, Failure failure, ShardClock clock) {
            StoredMessage message = requireNonNull(failure.copy());
            return new Letter(queue.idOf(message.offset()), message, failure.at(clock.toWall(failure.atMs()), null));
        }
    }

    /** Gives how many letters it met, with those of earlier parts. */
    private record Sweep(
            Action action, String queue, String group, Choice choice, String actor, long earlier, boolean more)
            implements ShardRequest<Long> {
        @Override
        public CompletableFuture<Long> handle(LocalShard shard) {
            return shard.ask(state -> first(state.queues().get(queue))).thenCompose(step -> after(step, shard));
        }

        /** A count of them all needs no reads, unless some may be superseded values. */
        private Step first(Queue found) {
            boolean countsEach = action == Action.COUNT
                    || (action == Action.COUNT_REDRIVABLE && !found.spec().lastValue());
            return (countsEach && choice.equals(Choice.ALL))
                    ? new Step(earlier + found.groups().get(group).deadLetters().count(), null)
                    : new Step(earlier, 0L);
        }

        private CompletableFuture<Long> after(Step last, LocalShard shard) {
            Long from = last.next();
            return from == null
                    ? CompletableFuture.completedFuture(last.done())
                    : shard.askSlice(state -> step(state, from, last.done())).thenCompose(step -> after(step, shard));
        }

        private Step step(ShardState state, long from, long doneSoFar) {
            DeadLetterOperations operations = state.queues().group(queue, group).deadLetters();
            DeadLetterOperations.Selection selection =
                    choice.in(state.queues().get(queue), state.context().clock());
            DeadLetterOperations.Slice slice = switch (action) {
                case COUNT -> operations.list(selection, from, Integer.MAX_VALUE);
                case COUNT_REDRIVABLE -> operations.redrivable(selection, from);
                case REDRIVE -> operations.redrive(selection, from);
                case DELETE_DEAD -> operations.delete(selection, from);
            };
            long done = doneSoFar + slice.letters().size();
            if (slice.next() == null && !more && (action == Action.REDRIVE || action == Action.DELETE_DEAD)) {
                JsonNode detail = Json.object().put("messages", done).put("reason", choice.reason());
                state.audit().add(actor, Fields.word(action), queue, group, detail);
            }
            return new Step(done, slice.next());
        }
    }

    /** After this time a search gives what it has found, if anything, with the place to go on from. */
    private static final long SEARCH_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int BYTES_PER_PAGE = 2 << 20;

    private final Shards shards;

    public DeadLetterAdmin(Shards shards) {
        this.shards = shards;
    }

    /** One part after another, each in offset order. A page can be shorter than the limit, or empty, and still not be the last. */
    public CompletableFuture<Listing> list(String queue, String group, Choice choice, long from, int limit) {
        Parts parts = shards.partsOf(queue);
        long untilNs = shards.scheduler().nanoTime() + SEARCH_NS;
        return parts.all(part -> new Sweep(Action.COUNT, queue, group, Choice.ALL, "", 0, false))
                .thenCompose(held -> extend(
                        parts,
                        new Listing(
                                List.of(),
                                from,
                                held.stream().mapToLong(Long::longValue).sum()),
                        (offset, listed) -> new ListPage(queue, group, choice, offset, limit - listed),
                        untilNs));
    }

    /** @param slices gives the request from an offset, once so many letters are listed */
    private CompletableFuture<Listing> extend(
            Parts parts, Listing soFar, BiFunction<Long, Integer, ListPage> slices, long untilNs) {
        long from = requireNonNull(soFar.next());
        ListPage slice = slices.apply(parts.offsetAt(from), soFar.letters().size());
        return parts.send(parts.partAt(from), slice).thenCompose(found -> {
            Listing page = soFar.then(found, parts.after(from, found.next()));
            boolean ends = page.next() == null
                    || found.letters().size() == slice.limit()
                    || page.bytes() >= BYTES_PER_PAGE
                    || shards.scheduler().nanoTime() - untilNs >= 0;
            return ends ? CompletableFuture.completedFuture(page) : extend(parts, page, slices, untilNs);
        });
    }

    public CompletableFuture<Long> redrive(String queue, String group, Choice choice, boolean dryRun, String actor) {
        return sweep(dryRun ? Action.COUNT_REDRIVABLE : Action.REDRIVE, queue, group, choice, actor);
    }

    public CompletableFuture<Long> delete(String queue, String group, Choice choice, boolean dryRun, String actor) {
        return sweep(dryRun ? Action.COUNT : Action.DELETE_DEAD, queue, group, choice, actor);
    }

    private CompletableFuture<Long> sweep(Action action, String queue, String group, Choice choice, String actor) {
        Parts parts = shards.partsOf(queue);
        return parts.inOrder(
                0L,
                (part, soFar, more) -> parts.send(part, new Sweep(action, queue, group, choice, actor, soFar, more)));
    }

    /** Gives the fate of each edit, in their order. Each goes to the part that its id names. */
    public CompletableFuture<List<LetterImport.Fate>> importLetters(
            String queue, String group, List<LetterEdit> edits, int maxMessageBytes, boolean dryRun, String actor) {
        Parts parts = shards.partsOf(queue);
        ToIntFunction<LetterEdit> partOf = edit ->
                Math.max(0, parts.numbers().indexOf(shards.ofId(edit.id().queueId())));
        List<Iterator<LetterImport.Fate>> byPart = new ArrayList<>();
        return parts.inOrder(
                        0L,
                        (part, soFar, more) -> parts.send(
                                        part,
                                        new LetterImport(
                                                queue,
                                                group,
                                                edits.stream()
                                                        .filter(edit -> partOf.applyAsInt(edit) == part)
                                                        .toList(),
                                                maxMessageBytes,
                                                dryRun,
                                                actor,
                                                soFar,
                                                more))
                                .thenApply(fates -> {
                                    byPart.add(fates.iterator());
                                    return soFar + LetterImport.imported(fates);
                                }))
                .thenApply(imported -> edits.stream()
                        .map(edit -> byPart.get(partOf.applyAsInt(edit)).next())
                        .toList());
    }
}
