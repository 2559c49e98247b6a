package sluice.mqtt.connection;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.setting.Units;

/** Notices a client that does not send its CONNECT in time, or that then outstays its keep-alive. */
final class KeepAliveTimer {
    private final ScheduledExecutorService loop;
    private final BooleanSupplier serverIsBehind;
    private final Consumer<Violation> onTimeout;
    private Future<?> timer = CompletableFuture.completedFuture(null);
    private long heardAtNs;

    /** @param serverIsBehind whether the server has stopped reading, which is not the client's silence */
    KeepAliveTimer(ScheduledExecutorService loop, BooleanSupplier serverIsBehind, Consumer<Violation> onTimeout) {
        this.loop = loop;
        this.serverIsBehind = serverIsBehind;
        this.onTimeout = onTimeout;
    }

    void expectConnect(long withinMs) {
        timer = loop.schedule(
                () -> onTimeout.accept(Violation.protocolError(
                        "No CONNECT came within mqtt.idle_timeout, " + Units.duration(withinMs) + ".")),
                withinMs,
                TimeUnit.MILLISECONDS);
    }

    /** @param keepAliveSeconds zero for no limit */
    void expectEvery(int keepAliveSeconds) {
        heard();
        if (keepAliveSeconds > 0) {
            check(keepAliveSeconds);
        }
    }

    void heard() {
        heardAtNs = System.nanoTime();
    }

    void cancel() {
        timer.cancel(false);
    }

    private void check(int keepAliveSeconds) {
        if (serverIsBehind.getAsBoolean()) {
            heard();
        }
        long leftNs = heardAtNs + TimeUnit.MILLISECONDS.toNanos(1500L * keepAliveSeconds) - System.nanoTime();
        if (leftNs > 0) {
            timer = loop.schedule(() -> check(keepAliveSeconds), leftNs, TimeUnit.NANOSECONDS);
        } else {
            onTimeout.accept(new Violation(
                    Reason.KEEP_ALIVE_TIMEOUT,
                    "Nothing came for one and a half times the keep-alive of " + keepAliveSeconds + "s."));
        }
    }
}
