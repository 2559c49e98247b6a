package sluice.sink;

import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.queue.delivery.Delivery;

/**
 * Writes to one outside system, on its sink's threads. Any exception is an outage, and the batch is retried.
 *
 * @param <T> a message in the form that the system takes
 */
public interface Writer<T> extends AutoCloseable {
    /** @param zone that of a time which names none */
    T encode(Delivery delivery, ZoneId zone) throws BadMessage;

    /** The {@link Rows#bytes} of an encoded message. */
    default long expandedBytes(T message) {
        return 0;
    }

    /** @param batched whether the group asks for batches, even if this one is down to one message */
    CompletableFuture<Result> write(List<T> messages, boolean batched) throws Exception;

    /** These messages were written before this writer was opened, so older ones must not overwrite them. */
    default void wereWritten(List<T> messages) throws Exception {}

    /** Tries the system without writing to it, and says what it found. */
    CompletableFuture<String> check() throws Exception;

    /** As {@link #check}, for the server to repeat unasked while the sink has had no work. */
    default CompletableFuture<String> reach() throws Exception {
        return check();
    }

    @Override
    void close();
}
