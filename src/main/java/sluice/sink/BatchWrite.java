package sluice.sink;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.consume.Consumers;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Settlement;
import sluice.setting.Text;
import sluice.sink.Attribution.Failed;

/**
 * Takes one batch to its outcomes. A rejected batch is halved, in order, until each bad message stands alone. A
 * rejection is final if the system has accepted part of the batch; otherwise {@link Attribution} decides. Its steps run
 * one after another, on any thread.
 */
final class BatchWrite<T> {
    /** Enough to reach one message of the largest batch, and few enough to spare a system that fails every call. */
    private static final int MAX_FAILED_HALVINGS = 16;

    /** A batch whose arrays make more rows than this is encoded and written a part at a time. */
    static final long MAX_EXPANDED_BYTES = 2 << 20;

    private final SinkInstance instance;
    private final Writer<T> writer;
    private final Health health;
    private final Consumers consumers;
    private final boolean batched;
    private final List<Delivery> deliveries = new ArrayList<>();
    private final List<T> encoded = new ArrayList<>();
    private final List<Failed> unwritable = new ArrayList<>(0);

    /** By index, the messages that were rejected before any part of the batch had been accepted. */
    private final Map<Integer, Failed> doubted = new LinkedHashMap<>();

    private boolean anyAccepted;
    private int failedHalvings;

    /** Once a part meets an outage, the parts after it are not tried. */
    private @Nullable Verdict outage;

    private BatchWrite(SinkInstance instance, Writer<T> writer, Health health, Consumers consumers, boolean batched) {
        this.instance = instance;
        this.writer = writer;
        this.health = health;
        this.consumers = consumers;
        this.batched = batched;
    }

    /** Completes once every message's outcome has been reported. */
    static CompletableFuture<Void> start(
            SinkInstance instance,
            Callable<Writer<?>> opener,
            Health health,
            Consumers consumers,
            List<Delivery> batch,
            boolean batched) {
        try {
            return new BatchWrite<>(instance, opener.call(), health, consumers, batched).run(batch);
        } catch (Exception e) {
            Verdict outage = Verdict.outage(e);
            List<Settlement> failed = instance.attribution.settle(
                    batch.stream().map(each -> new Failed(each, outage)).toList());
            health.answered(failed, 0);
            consumers.report(failed);
            return done();
        }
    }

    private CompletableFuture<Void> run(List<Delivery> batch) {
        List<Settlement> certain = new ArrayList<>(0);
        int taken = 0;
        for (long expanded = 0; taken < batch.size() && expanded < MAX_EXPANDED_BYTES; taken++) {
            Delivery delivery = batch.get(taken);
            try {
                T message = writer.encode(delivery, instance.spec.zone);
                expanded += writer.expandedBytes(message);
                encoded.add(message);
                deliveries.add(delivery);
            } catch (BadMessage e) {
                if (e.verdict().fault() == Verdict.Fault.MESSAGE) {
                    certain.add(e.verdict().on(delivery));
                } else {
                    unwritable.add(new Failed(delivery, e.verdict()));
                }
            } catch (RuntimeException e) {
                certain.add(Verdict.of(Outcome.RETRY, Text.deepestCause(e)).on(delivery));
            }
        }
        reportUnsent(certain);
        CompletableFuture<Void> part =
                (encoded.isEmpty() ? done() : write(0, encoded.size())).thenCompose(unused -> settleRejections());
        List<Delivery> rest = batch.subList(taken, batch.size());
        return rest.isEmpty() ? part : part.thenComposeAsync(unused -> runNext(rest), instance.threads());
    }

    private CompletableFuture<Void> runNext(List<Delivery> rest) {
        encoded.clear();
        BatchWrite<T> next = new BatchWrite<>(instance, writer, health, consumers, batched);
        next.outage = outage;
        return next.run(rest);
    }

    private CompletableFuture<Void> write(int from, int to) {
        Verdict pause = instance.throttle.current();
        if (pause != null) {
            consumers.report(
                    deliveries.subList(from, to).stream().map(pause::on).toList());
            return done();
        }
        long calledAtNs = System.nanoTime();
        if (outage != null) {
            return settle(from, to, Result.whole(outage), calledAtNs);
        }
        return instance.timed(
                () -> writer.write(encoded.subList(from, to), batched),
                answer -> answer.exceptionally(failure -> Result.whole(Verdict.outage(failure)))
                        .thenCompose(result -> shouldHalve(from, to, result)
                                ? halve(from, to)
                                : settle(from, to, result, calledAtNs)));
    }

    /** An error such as HTTP 500 usually passes, so it is suspected of being one message's only when it comes again. */
    private boolean shouldHalve(int from, int to, Result result) {
        Verdict verdict = result.of(0);
        if (to - from == 1 || !result.isWhole()) {
            return false;
        }
        return verdict.outcome() == Outcome.REJECT
                || (verdict.outcome() == Outcome.RETRY
                        && verdict.fault() == Verdict.Fault.UNKNOWN
                        && deliveries.subList(from, to).stream().anyMatch(delivery -> delivery.attempt() > 1)
                        && (anyAccepted || failedHalvings++ < MAX_FAILED_HALVINGS));
    }

    private CompletableFuture<Void> halve(int from, int to) {
        int middle = (from + to) / 2;
        return done().thenComposeAsync(unused -> write(from, middle), instance.threads())
                .thenComposeAsync(unused -> write(middle, to), instance.threads());
    }

    private CompletableFuture<Void> settle(int from, int to, Result result, long calledAtNs) {
        List<Delivery> accepted = new ArrayList<>();
        for (int index = from; index < to; index++) {
            if (result.of(index - from).isAccepted()) {
                accepted.add(deliveries.get(index));
            }
        }
        if (!accepted.isEmpty()) {
            anyAccepted = true;
            instance.attribution.accepted(accepted, calledAtNs);
            instance.throttle.accepted();
        }
        List<Settlement> settlements = new ArrayList<>();
        List<Failed> retried = new ArrayList<>(0);
        for (int index = from; index < to; index++) {
            Delivery delivery = deliveries.get(index);
            Verdict verdict = result.of(index - from);
            if (verdict.outcome() == Outcome.RETRY) {
                retried.add(new Failed(delivery, verdict));
                outage = verdict.fault() == Verdict.Fault.SINK ? verdict : outage;
            } else if (verdict.outcome() == Outcome.REJECT && !anyAccepted) {
                doubted.put(index, new Failed(delivery, verdict));
            } else {
                settlements.add(
                        (verdict.outcome() == Outcome.BUSY ? instance.throttle.pause(verdict) : verdict).on(delivery));
            }
        }
        if (!retried.isEmpty()) {
            settlements.addAll(instance.attribution.settle(retried));
        }
        report(settlements, result.duplicates());
        return done();
    }

    /** The system may have recovered in the middle of the halving, so what it rejected before that is tried again. */
    private CompletableFuture<Void> settleRejections() {
        CompletableFuture<Void> tried = done();
        if (anyAccepted) {
            reportUnsent(unwritable.stream()
                    .map(each -> each.verdict().on(each.delivery()))
                    .toList());
            for (int index : doubted.keySet()) {
                tried = tried.thenComposeAsync(unused -> write(index, index + 1), instance.threads());
            }
        } else {
            reportUnsent(instance.attribution.settle(unwritable));
            report(instance.attribution.settle(List.copyOf(doubted.values())), 0);
        }
        return tried;
    }

    private void report(List<Settlement> settlements, int duplicates) {
        if (!settlements.isEmpty()) {
            health.answered(settlements, duplicates);
            consumers.report(settlements);
        }
    }

    private void reportUnsent(List<Settlement> settlements) {
        if (!settlements.isEmpty()) {
            health.unsent(settlements);
            consumers.report(settlements);
        }
    }

    private static CompletableFuture<Void> done() {
        return CompletableFuture.completedFuture(null);
    }
}
