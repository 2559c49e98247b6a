package sluice.spring;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringValueResolver;
import sluice.worker.SluiceMessage;
import sluice.worker.SluiceOutcome;
import sluice.worker.SluiceWorker;
import sluice.worker.WorkerEvents;

/** One listener method at work: its worker, and what health and metrics say of it. */
final class Listener implements WorkerEvents {
    static final String CONNECTED = "connected";
    static final String STOPPED = "stopped";

    /** Such as {@code orderWorker.ship}. */
    final String name;

    final String queue;
    final String group;
    final Map<SluiceOutcome, LongAdder> outcomes = new EnumMap<>(SluiceOutcome.class);

    private final ListenerMethod method;
    private final SluiceListener settings;
    private final Duration linger;
    private final ObservationRegistry observations;

    private @Nullable SluiceWorker worker;
    private volatile String state = STOPPED;

    Listener(
            String name,
            ListenerMethod method,
            SluiceListener settings,
            StringValueResolver placeholders,
            ObservationRegistry observations) {
        this.name = name;
        this.method = method;
        this.settings = settings;
        this.observations = observations;
        queue = requireNonNull(placeholders.resolveStringValue(settings.queue()));
        group = requireNonNull(placeholders.resolveStringValue(settings.group()));
        linger = DurationStyle.detectAndParse(requireNonNull(placeholders.resolveStringValue(settings.linger())));
        Stream.of(SluiceOutcome.values()).forEach(outcome -> outcomes.put(outcome, new LongAdder()));
    }

    synchronized void start(SluiceProperties properties, @Nullable SSLContext tls) {
        SluiceProperties.Mqtt mqtt = properties.mqtt();
        SluiceWorker.Builder builder = SluiceWorker.on(queue)
                .group(group)
                .server(mqtt.server())
                .concurrency(properties.listener().concurrency().getOrDefault(queue, settings.concurrency()))
                .timeout(properties.listener().timeout())
                .shutdownTimeout(properties.listener().shutdownTimeout())
                .events(this);
        if (!mqtt.username().isEmpty()) {
            builder.login(mqtt.username(), mqtt.password());
        }
        if (tls != null) {
            builder.tls(tls.getSocketFactory());
        }
        Stream.of(settings.rejectOn()).forEach(type -> builder.when(type, SluiceOutcome.REJECT));
        Stream.of(settings.busyOn()).forEach(type -> builder.when(type, SluiceOutcome.BUSY));
        state = "connecting";
        worker = builder.startBatches(
                settings.batchSize() == 0 ? 1 : settings.batchSize(), linger, method::map, this::observe);
    }

    /** With Micrometer Tracing, a call for one message continues that message's trace. */
    private void observe(List<ListenerMethod.Mapped> batch) throws Exception {
        Observation.createNotStarted(
                        "sluice.listener",
                        () -> {
                            ReceiverContext<Map<String, String>> context =
                                    new ReceiverContext<>(Map::get, Kind.CONSUMER);
                            context.setCarrier(
                                    batch.size() == 1 ? batch.get(0).message().properties() : Map.of());
                            return context;
                        },
                        observations)
                .contextualName(queue + " process")
                .lowCardinalityKeyValue("queue", queue)
                .lowCardinalityKeyValue("group", group)
                .lowCardinalityKeyValue("listener", name)
                .observeChecked((Observation.CheckedRunnable<Exception>) () -> method.call(batch));
    }

    synchronized void stop() {
        if (worker != null) {
            worker.close();
            worker = null;
        }
        state = STOPPED;
    }

    /** {@link #CONNECTED}, {@link #STOPPED}, or why it is neither. */
    String state() {
        return state;
    }

    @Override
    public void connected(String what) {
        state = CONNECTED;
        WorkerEvents.super.connected(what);
    }

    @Override
    public void disconnected(String why, boolean refused) {
        state = why;
        WorkerEvents.super.disconnected(why, refused);
    }

    @Override
    public void settled(SluiceMessage message, SluiceOutcome outcome, String reason, @Nullable Throwable cause) {
        requireNonNull(outcomes.get(outcome)).increment();
        WorkerEvents.super.settled(message, outcome, reason, cause);
    }
}
