package sluice.sink;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import sluice.engine.Engine;
import sluice.queue.delivery.Delivery;

/** One named sink, through all changes to its settings. Safe on any thread. */
final class Sink {

    private static final long RECHECK_NS = TimeUnit.SECONDS.toNanos(2);

    private final Health health;
    private final Engine engine;

    private SinkInstance instance;
    private AckedHistory history;

    /** Until it is known to be up or has been given work, checks tell its state. */
    private boolean needsCheck = true;

    private long checkAtNs = System.nanoTime();

    private boolean hadWork;

    Sink(SinkSpec spec, Engine engine) {
        this.engine = engine;
        history = new AckedHistory(engine);
        health = new Health(spec.name, engine.settings().clock());
        instance = new SinkInstance(spec);
    }

    synchronized SinkSpec spec() {
        return instance.spec;
    }

    /** Batches already cut finish under the old settings. */
    @SuppressWarnings("FutureReturnValueIgnored") // nothing waits for the old consumer to detach
    synchronized void change(SinkSpec spec) {
        if (!spec.sameAs(instance.spec)) {
            instance.retire();
            instance = new SinkInstance(spec);
            history = new AckedHistory(engine);
            hadWork = false;
            needsCheck = true;
            checkAtNs = System.nanoTime();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a check never fails: it says what is wrong
    synchronized void checkIfDue() {
        if (!hadWork && needsCheck && System.nanoTime() - checkAtNs >= 0) {
            needsCheck = false;
            SinkSpec checked = instance.spec;
            instance.check(false).thenAcceptAsync(result -> checked(checked, result));
        }
    }

    private synchronized void checked(SinkSpec checked, CheckResult result) {
        if (hadWork || !checked.sameAs(instance.spec)) {
            return;
        }
        if (result.ok()) {
            health.up();
        } else {
            health.down(result.detail());
            needsCheck = true;
            checkAtNs = System.nanoTime() + RECHECK_NS;
        }
    }

    synchronized CompletableFuture<Void> write(String group, List<Delivery> batch, boolean batched) {
        hadWork = true;
        SinkInstance current = instance;
        AckedHistory acked = history;
        return current.inTurn(() -> BatchWrite.start(
                current, () -> writerFor(current, acked, group, batch), health, engine.consumers(), batch, batched));
    }

    private static Writer<?> writerFor(SinkInstance instance, AckedHistory acked, String group, List<Delivery> batch)
            throws Exception {
        Writer<?> writer = instance.writer();
        if (instance.spec.destination.overwrites()) {
            acked.tell(writer, group, batch);
        }
        return writer;
    }

    SinkStatus status(List<String> groups) {
        return health.status(spec(), groups);
    }

    /** Call it once its feeds have stopped. */
    synchronized CompletableFuture<Void> retire() {
        return instance.retire();
    }
}
