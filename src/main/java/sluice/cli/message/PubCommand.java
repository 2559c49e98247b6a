package sluice.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperties;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperty;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PublishBuilder;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PublishResult;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.MqttOptions;
import sluice.cli.connect.QosOption;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Positive;
import sluice.cli.terminal.ProgressBar;
import sluice.cli.terminal.Span;
import sluice.message.Scheduling;

@Command(
        name = "pub",
        description = "Publish over MQTT, and wait until the server has acknowledged everything.",
        footer = {
            "  sluice pub shop/7/orders '{\"id\": 1}'",
            "  sluice pub shop/7/orders '{\"id\": {n}}' --count 10000",
            "  sluice pub sms/reminder 'See you at ten' --key order-7 --at '2027-03-02 09:00'",
            "  sluice pub shop/7/orders --lines < orders.jsonl"
        })
public final class PubCommand implements Callable<Integer> {
    private static final int WINDOW = 256;
    private static final int WINDOW_BYTES = 16 << 20;
    private static final int MAX_PAYLOAD_BYTES = 64 << 20;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic to publish to.")
    private String topic;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "PAYLOAD",
            description = "The message (default: standard input).")
    private @Nullable String payload;

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            converter = Positive.class,
            description = "Publish PAYLOAD this many times, with {n} counting from 1.")
    private @Nullable Long count;

    @Option(
            names = {"-l", "--lines"},
            description = "Publish each line of standard input.")
    private boolean lines;

    @Option(
            names = {"-r", "--retain"},
            description = "Have the server retain it.")
    private boolean retain;

    @Option(names = "--key", paramLabel = "KEY", description = "The business key: the user property sluice-key.")
    private @Nullable String key;

    @Option(names = "--property", paramLabel = "NAME=VALUE", description = "A user property.")
    private Map<String, String> properties = new LinkedHashMap<>();

    @Option(
            names = "--expiry",
            paramLabel = "DURATION",
            converter = Span.class,
            description = "The Message Expiry Interval.")
    private @Nullable Duration expiry;

    @Option(
            names = "--delay",
            paramLabel = "DURATION",
            converter = Span.class,
            description = "Have the server publish it so much later.")
    private @Nullable Duration delay;

    @Option(
            names = "--at",
            paramLabel = "TIME",
            description = "Have the server publish it at this time, which is in the server's zone unless it names one.")
    private @Nullable String at;

    @Mixin
    private QosOption qos;

    @Mixin
    private MqttOptions broker;

    private final Deque<CompletableFuture<Mqtt5PublishResult>> unanswered = new ArrayDeque<>();
    private final AtomicLong acknowledged = new AtomicLong();

    @Override
    public Integer call() {
        if (payload == null ? count != null : lines) {
            throw broker.wrongUsage("--count needs a PAYLOAD, and --lines takes none.");
        }
        if (delay != null && at != null) {
            throw broker.wrongUsage("Give one of --delay and --at.");
        }
        Mqtt5Publish template = template();
        Mqtt5AsyncClient client = broker.connect(1, loss -> {});
        try {
            Supplier<Long> work = () -> publishAll(client, template);
            Long total = count;
            long published = total == null
                    ? work.get()
                    : ProgressBar.during(
                            broker.terminal(), "Publishing", () -> acknowledged.doubleValue() / total, work);
            String when = delay != null
                    ? ", due in " + Format.duration(delay.toMillis())
                    : at != null ? ", due at " + at : "";
            broker.terminal()
                    .say((when.isEmpty() ? "Published " : "Scheduled ") + Format.count(published, "message") + " to "
                            + topic + when);
            return 0;
        } finally {
            MqttOptions.disconnect(client);
        }
    }

    private Mqtt5Publish template() {
        try {
            if (key != null) {
                properties.put(Scheduling.KEY, key);
            }
            if (delay != null) {
                properties.put(Scheduling.DELAY, delay.toMillis() + "ms");
            }
            if (at != null) {
                properties.put(Scheduling.DELIVER_AT, at);
            }
            List<Mqtt5UserProperty> userProperties = properties.entrySet().stream()
                    .map(property -> Mqtt5UserProperty.of(property.getKey(), property.getValue()))
                    .toList();
            Mqtt5PublishBuilder.Complete message = Mqtt5Publish.builder()
                    .topic(topic)
                    .qos(qos.level())
                    .retain(retain)
                    .userProperties(Mqtt5UserProperties.of(userProperties));
            return (expiry == null
                            ? message
                            : message.messageExpiryInterval(
                                    expiry.plusMillis(999).toSeconds()))
                    .build();
        } catch (IllegalArgumentException e) {
            throw broker.wrongUsage(String.valueOf(e.getMessage()));
        }
    }

    private long publishAll(Mqtt5AsyncClient client, Mqtt5Publish template) {
        InputStream in = new BufferedInputStream(broker.terminal().in());
        long most = lines ? Long.MAX_VALUE : Objects.requireNonNullElse(count, 1L);
        for (long number = 1; number <= most; number++) {
            byte[] bytes = payload == null
                    ? read(in)
                    : (count == null ? payload : payload.replace("{n}", Long.toString(number))).getBytes(UTF_8);
            if (bytes == null) {
                break;
            }
            unanswered.add(client.publish(template.extend().payload(bytes).build()));
            awaitAllBut(Math.min(WINDOW, WINDOW_BYTES / (bytes.length + 1)));
        }
        awaitAllBut(0);
        return acknowledged.get();
    }

    private void awaitAllBut(int allowed) {
        while (unanswered.size() > allowed
                || (!unanswered.isEmpty() && unanswered.element().isDone())) {
            Throwable error = unanswered
                    .remove()
                    .handle((result, thrown) -> thrown != null ? Optional.of(thrown) : result.getError())
                    .join()
                    .orElse(null);
            if (error != null) {
                throw MqttOptions.failure(
                        "Message " + Format.count(acknowledged.get() + 1) + " was not accepted", error);
            }
            acknowledged.incrementAndGet();
        }
    }

    /** All of the input, or with --lines the next line, or null after the last. Bytes pass as they are. */
    private byte @Nullable [] read(InputStream in) {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        try {
            int next;
            while ((next = in.read()) >= 0 && !(lines && next == '\n')) {
                message.write(next);
                if (message.size() > MAX_PAYLOAD_BYTES) {
                    throw new CommandFailure("A message on standard input is larger than 64MB, this command's limit.");
                }
            }
            byte[] bytes = message.toByteArray();
            if (lines && bytes.length > 0 && bytes[bytes.length - 1] == '\r') {
                return Arrays.copyOf(bytes, bytes.length - 1);
            }
            return lines && next < 0 && bytes.length == 0 ? null : bytes;
        } catch (IOException e) {
            throw new CommandFailure("Cannot read standard input: " + e.getMessage() + ".");
        }
    }
}
