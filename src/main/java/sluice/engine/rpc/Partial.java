package sluice.engine.rpc;

import java.util.SortedMap;
import java.util.function.Function;

/**
 * An answer from the shards that could give one.
 *
 * @param missing for each shard that it leaves out, a sentence that says why
 */
public record Partial<T>(T value, SortedMap<Integer, String> missing) {
    public <U> Partial<U> map(Function<T, U> change) {
        return new Partial<>(change.apply(value), missing);
    }
}
