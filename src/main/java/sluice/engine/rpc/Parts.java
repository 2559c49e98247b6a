package sluice.engine.rpc;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Wording;

/**
 * The ways to ask something of all the parts of a queue. A queue without partitions has one, so callers make no
 * difference.
 *
 * @param numbers the shard of each part
 */
public record Parts(Shards shards, List<Integer> numbers) {
    /** How long deliveries wait for a part of their queue, before they go on without it. */
    public static final long BRIEFLY_MS = 1000;

    private static final int OFFSET_BITS = 50;

    /** One part's turn in {@link #inOrder}. */
    public interface Step<R> {
        /** @param more whether another part follows. The last one writes the audit entry, with the totals */
        CompletableFuture<R> take(int part, R soFar, boolean more);
    }

    /** The answer of each part, which fails if one is away. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<List<R>> all(IntFunction<E> request) {
        return Shards.all(IntStream.range(0, numbers.size())
                .<CompletableFuture<R>>mapToObj(part -> send(part, request.apply(part)))
                .toList());
    }

    /** The answers of all but the first part. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<List<R>> others(E request) {
        return shards.sendTo(numbers.subList(1, numbers.size()), request);
    }

    /** The answers of the parts that are there, by shard. It fails only if none is. A lone part is waited for as usual. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<SortedMap<Integer, R>> available(
            long patienceMs, IntFunction<E> request) {
        if (numbers.size() == 1) {
            return send(0, request.apply(0)).thenApply(answer -> new TreeMap<>(Map.of(numbers.get(0), answer)));
        }
        List<CompletableFuture<R>> replies = IntStream.range(0, numbers.size())
                .<CompletableFuture<R>>mapToObj(
                        part -> shards.sendWithin(numbers.get(part), patienceMs, request.apply(part)))
                .toList();
        return Shards.all(replies).handle((complete, anyFailure) -> {
            SortedMap<Integer, R> answers = new TreeMap<>();
            for (int part = 0; part < replies.size(); part++) {
                if (!replies.get(part).isCompletedExceptionally()) {
                    answers.put(numbers.get(part), replies.get(part).join());
                }
            }
            if (answers.isEmpty()) {
                replies.get(0).join();
            }
            return answers;
        });
    }

    /** The answer of the first part that gives one soon. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<R> firstAvailable(E request) {
        return numbers.size() == 1
                ? send(0, request)
                : shards.<R, E>sendWithin(numbers.get(0), BRIEFLY_MS, request)
                        .exceptionallyCompose(
                                away -> new Parts(shards, numbers.subList(1, numbers.size())).firstAvailable(request));
    }

    /** Changes one part after another, the first part first. Nothing is begun while one of them is away. */
    public <R> CompletableFuture<R> inOrder(R nothing, Step<R> step) {
        return inOrder(nothing, Problem.REPEAT_TO_FINISH.with(), step);
    }

    /** @param advice what to do if a part fails after others have been changed */
    public <R> CompletableFuture<R> inOrder(R nothing, Wording advice, Step<R> step) {
        CompletableFuture<R> done = others(new CatalogController.CheckWorking()).thenApply(working -> nothing);
        for (int index = 0; index < numbers.size(); index++) {
            int part = index;
            done = done.thenCompose(soFar -> step.take(part, soFar, part + 1 < numbers.size())
                    .exceptionallyCompose(
                            failure -> CompletableFuture.failedFuture(afterParts(part, failure, advice))));
        }
        return done;
    }

    private Throwable afterParts(int changed, Throwable failure, Wording advice) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return changed > 0 && cause instanceof Refusal refusal
                ? new Refusal(
                        refusal.code(), Problem.PARTLY_CHANGED.with(changed, numbers.size(), advice, refusal.wording()))
                : failure;
    }

    public <R, E extends Record & ShardRequest<R>> CompletableFuture<R> send(int part, E request) {
        return shards.send(numbers.get(part), request);
    }

    /** A place in a listing that goes through one part after another. In the first part it is the offset itself. */
    public static long place(int part, long offset) {
        return (long) part << OFFSET_BITS | offset;
    }

    /** Any number has a part, since a cursor may be made up. */
    public int partAt(long place) {
        return (int) Math.min(place >>> OFFSET_BITS, numbers.size() - 1);
    }

    public long offsetAt(long place) {
        return place - place(partAt(place), 0);
    }

    /**
     * Where a listing goes on after a slice from this place; null at its end.
     *
     * @param next the offset at which the slice stopped; null at the end of its part
     */
    public @Nullable Long after(long place, @Nullable Long next) {
        int part = partAt(place);
        if (next != null) {
            return place(part, next);
        }
        return part + 1 < numbers.size() ? place(part + 1, 0) : null;
    }
}
