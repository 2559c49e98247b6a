package sluice.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import com.hivemq.client.mqtt.mqtt5.message.subscribe.Mqtt5Subscribe;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.MqttOptions;
import sluice.cli.connect.QosOption;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Positive;
import sluice.cli.terminal.Span;
import sluice.cli.terminal.Terminal;

@Command(
        name = "sub",
        description = "Subscribe over MQTT and print what arrives. A queue's message is consumed once it is printed.",
        footer = {
            "  sluice sub 'shop/#' --verbose",
            "  sluice sub '$queue/orders' --count 10",
            "  sluice sub '$queue/orders@billing' --json --wait 5s"
        })
public final class SubCommand implements Callable<Integer> {
    private static final int WINDOW = 256;

    /** A message, or the end of the connection. */
    private record Event(
            @Nullable Mqtt5Publish message, @Nullable Throwable loss) {}

    @Parameters(
            arity = "1..*",
            paramLabel = "FILTER",
            description = "A topic filter, or $queue/QUEUE[@GROUP]; quote it from the shell.")
    private List<String> filters;

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            converter = Positive.class,
            description = "Stop after this many messages.")
    private long count = Long.MAX_VALUE;

    @Option(
            names = {"-W", "--wait"},
            paramLabel = "DURATION",
            converter = Span.class,
            description = "Stop once nothing has arrived for this long.")
    private Duration wait = Duration.ofMillis(Long.MAX_VALUE);

    @Option(
            names = {"-v", "--verbose"},
            description = "Print the topic before each payload.")
    private boolean verbose;

    @Option(names = "--json", description = "Print each message as one line of JSON, with its properties.")
    private boolean json;

    @Mixin
    private QosOption qos;

    @Mixin
    private MqttOptions broker;

    /** The window bounds what needs an acknowledgement. Nothing bounds QoS 0, so the client's thread waits here. */
    private final BlockingQueue<Event> events = new ArrayBlockingQueue<>(4 * WINDOW);

    @Override
    public Integer call() throws InterruptedException {
        List<Mqtt5Subscribe> subscriptions =
                filters.stream().map(this::subscription).toList();
        Mqtt5AsyncClient client = broker.connect((int) Math.min(count, WINDOW), loss -> {
            events.clear();
            events.offer(new Event(null, loss.getCause()));
        });
        try {
            // A queue's messages keep their own topics, which match no filter that the client knows.
            client.publishes(MqttGlobalPublishFilter.ALL, this::arrive, true);
            for (int each = 0; each < filters.size(); each++) {
                MqttOptions.await(
                        "Cannot subscribe to " + filters.get(each), client.subscribe(subscriptions.get(each)));
            }
            receive();
            return 0;
        } finally {
            MqttOptions.disconnect(client);
        }
    }

    private Mqtt5Subscribe subscription(String filter) {
        try {
            return Mqtt5Subscribe.builder().topicFilter(filter).qos(qos.level()).build();
        } catch (IllegalArgumentException e) {
            throw broker.wrongUsage(String.valueOf(e.getMessage()));
        }
    }

    private void arrive(Mqtt5Publish message) {
        try {
            events.put(new Event(message, null));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void receive() throws InterruptedException {
        Terminal terminal = broker.terminal();
        for (long received = 0; received < count; received++) {
            Event event = events.poll(wait.toMillis(), TimeUnit.MILLISECONDS);
            if (event == null && count != Long.MAX_VALUE) {
                throw new CommandFailure(
                        "Only " + Format.count(received) + " of " + Format.count(count, "message") + " arrived.");
            } else if (event == null) {
                return;
            }
            Mqtt5Publish message = event.message();
            if (message == null) {
                throw MqttOptions.failure("The connection ended", requireNonNull(event.loss()));
            }
            print(terminal, message);
            if (terminal.out().checkError()) {
                return; // nobody read it, so it stays in its queue
            }
            message.acknowledge();
        }
    }

    /** A pipe or a file gets the payload's own bytes. */
    private void print(Terminal terminal, Mqtt5Publish message) {
        String topic = verbose ? message.getTopic() + " " : "";
        if (json) {
            terminal.say(JsonText.write(toJson(message)));
        } else if (terminal.keyboard() != null) {
            terminal.say(topic + new String(message.getPayloadAsBytes(), UTF_8));
        } else {
            terminal.out().print(topic);
            terminal.out().writeBytes(message.getPayloadAsBytes());
            terminal.out().println();
        }
    }

    private static ObjectNode toJson(Mqtt5Publish message) {
        ObjectNode out = JsonText.object().put("topic", message.getTopic().toString());
        out.put("qos", message.getQos().getCode()).put("retain", message.isRetain());
        byte[] payload = message.getPayloadAsBytes();
        String text = new String(payload, UTF_8);
        boolean plain = Arrays.equals(text.getBytes(UTF_8), payload);
        out.put("payload", plain ? text : Base64.getEncoder().encodeToString(payload));
        out.put("payload_encoding", plain ? "plain" : "base64");
        ObjectNode properties = out.putObject("user_properties");
        message.getUserProperties()
                .asList()
                .forEach(property -> properties.put(
                        property.getName().toString(), property.getValue().toString()));
        return out;
    }
}
