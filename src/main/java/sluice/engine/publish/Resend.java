package sluice.engine.publish;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import sluice.engine.state.OriginToken;
import sluice.session.stored.PublishProgress;

/**
 * Makes a batch safe for the server to send again, whole or in part.
 *
 * @param numbers for each message that is sent, a number that it has in every sending under this token
 * @param earlier by a message's number and then by shard, what was done with it under earlier tokens
 */
public record Resend(OriginToken token, List<Integer> numbers, Map<Integer, Map<Integer, PublishProgress>> earlier) {
    public Resend(OriginToken token, List<Integer> numbers) {
        this(token, numbers, Map.of());
    }

    /** For a whole batch, whose messages are numbered from 0. */
    public static Resend ofAll(OriginToken token, int messages) {
        return new Resend(token, IntStream.range(0, messages).boxed().toList());
    }

    Resend part(int from, int to) {
        return new Resend(token, numbers.subList(from, to), earlier);
    }

    /** By shard, for the message at this index. */
    Map<Integer, PublishProgress> earlierOf(int index) {
        return earlier.isEmpty() ? Map.of() : earlier.getOrDefault(numbers.get(index), Map.of());
    }
}
