package sluice.worker;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.worker.HeldMessages.Held;

/** What each handler thread does: take messages, map them, call the handler, and turn what it throws into outcomes. */
record HandlerLoop<T>(
        HeldMessages messages,
        SluiceWorker.Decoder<T> decoder,
        SluiceWorker.Handler<List<T>> handler,
        Map<Class<?>, SluiceOutcome> outcomes,
        WorkerEvents events)
        implements Runnable {
    /** Bounds the walk along an exception's causes, which can form a ring. */
    private static final int MAX_CAUSES = 20;

    @Override
    public void run() {
        for (List<Held> batch = messages.take(); !batch.isEmpty(); batch = messages.take()) {
            List<Held> decoded = new ArrayList<>(batch.size());
            List<T> values = new ArrayList<>(batch.size());
            for (Held held : batch) {
                try {
                    values.add(decoder.decode(held.message));
                    decoded.add(held);
                } catch (OutcomeException e) {
                    settle(held, e);
                } catch (Exception e) {
                    settle(
                            held,
                            new OutcomeException(
                                    SluiceOutcome.REJECT, "The payload cannot be mapped: " + describe(e), e));
                } catch (Throwable e) {
                    settle(held, judge(e));
                }
            }
            if (!decoded.isEmpty()) {
                handle(decoded, values);
            }
        }
    }

    private void handle(List<Held> batch, List<T> values) {
        OutcomeException failure = call(values, batch.get(0));
        boolean isFinal = failure != null
                && (failure.outcome() == SluiceOutcome.REJECT || failure.outcome() == SluiceOutcome.IGNORE);
        for (int i = 0; i < batch.size(); i++) {
            // A batch does not say which message it gave up on, so each is tried alone before it is given up for good.
            settle(batch.get(i), isFinal && batch.size() > 1 ? call(values.subList(i, i + 1), batch.get(i)) : failure);
        }
    }

    /** Null if the handler returned. */
    private @Nullable OutcomeException call(List<T> values, Held first) {
        try {
            handler.handle(new ArrayList<>(values));
            return null;
        } catch (OutcomeException e) {
            return e;
        } catch (Throwable e) {
            return first.timedOut()
                    ? new OutcomeException(SluiceOutcome.RETRY, "The handler timed out: " + describe(e), e)
                    : judge(e);
        }
    }

    /** The outermost exception that has an outcome decides, by its nearest class that has one. */
    private OutcomeException judge(Throwable thrown) {
        for (Throwable each : causes(thrown)) {
            if (each instanceof OutcomeException named) {
                return named;
            }
            for (Class<?> type = each.getClass(); type != null; type = type.getSuperclass()) {
                SluiceOutcome outcome = outcomes.get(type);
                if (outcome != null) {
                    return new OutcomeException(outcome, describe(thrown), thrown);
                }
            }
        }
        return new OutcomeException(SluiceOutcome.RETRY, describe(thrown), thrown);
    }

    private static List<Throwable> causes(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .toList();
    }

    private static String describe(Throwable thrown) {
        List<Throwable> causes = causes(thrown);
        String root = causes.get(causes.size() - 1).toString();
        return thrown.toString().contains(root) ? thrown.toString() : thrown + ", caused by " + root;
    }

    private void settle(Held held, @Nullable OutcomeException failure) {
        SluiceOutcome outcome = failure == null ? SluiceOutcome.ACK : failure.outcome();
        String reason = failure == null ? "" : Objects.requireNonNullElse(failure.getMessage(), "");
        messages.settle(held, outcome, reason);
        SluiceWorker.report(
                () -> events.settled(held.message, outcome, reason, failure == null ? null : failure.getCause()));
    }
}
