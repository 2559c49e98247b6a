package sluice.sink.mqtt;

import static java.util.Objects.requireNonNull;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.datatypes.MqttUtf8String;
import com.hivemq.client.mqtt.exceptions.MqttEncodeException;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperties;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserPropertiesBuilder;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubRecException;
import com.hivemq.client.mqtt.mqtt5.message.Mqtt5ReasonCode;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PublishBuilder;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.message.MessageProperties;
import sluice.message.Topics;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.setting.Text;
import sluice.setting.Units;
import sluice.sink.BadMessage;
import sluice.sink.FailFast;
import sluice.sink.Mapping;
import sluice.sink.Result;
import sluice.sink.Timeouts;
import sluice.sink.Verdict;
import sluice.sink.Writer;

final class MqttWriter implements Writer<Mqtt5Publish> {
    private static final int TOPIC_NAME_INVALID = 0x90;
    private static final int QUOTA_EXCEEDED = 0x97;
    private static final int PAYLOAD_FORMAT_INVALID = 0x99;

    private final MqttDestination settings;
    private final Timeouts timeouts;
    private final FailFast connecting = new FailFast();
    private @Nullable MqttConnection link;

    MqttWriter(MqttDestination settings, Timeouts timeouts) {
        this.settings = settings;
        this.timeouts = timeouts;
    }

    @Override
    public Mqtt5Publish encode(Delivery delivery, ZoneId zone) throws BadMessage {
        MessageProperties properties = delivery.stored().message().properties();
        try {
            Mqtt5UserPropertiesBuilder userProperties = Mqtt5UserProperties.builder();
            for (MessageProperties.UserProperty property : properties.userProperties()) {
                userProperties = userProperties.add(property.name(), property.value());
            }
            Mqtt5PublishBuilder.Complete publish = Mqtt5Publish.builder()
                    .topic(topic(delivery, zone))
                    .payload(Mapping.payload(settings.payload(), delivery, zone))
                    .qos(requireNonNull(MqttQos.fromCode(settings.qos())))
                    .retain(settings.retain())
                    .contentType(settings.payload() == null && !delivery.asEnvelope() ? properties.contentType() : null)
                    .responseTopic(properties.responseTopic())
                    .correlationData(properties.correlationData())
                    .userProperties(userProperties
                            .add("sluice-id", delivery.id().toString())
                            .build());
            long expiresAtMs = delivery.stored().expiresAtMs();
            if (expiresAtMs != Units.INFINITE) {
                publish = publish.messageExpiryInterval(Math.max(1, (expiresAtMs - System.currentTimeMillis()) / 1000));
            }
            return checked(publish.build());
        } catch (IllegalArgumentException e) {
            throw new BadMessage(String.valueOf(e.getMessage()));
        }
    }

    /** A broker may answer these characters by closing the connection, which would fail other messages too. */
    private Mqtt5Publish checked(Mqtt5Publish publish) throws BadMessage {
        List<MqttUtf8String> texts =
                new ArrayList<>(List.of(MqttUtf8String.of(publish.getTopic().toString())));
        if (settings.mqtt5()) {
            publish.getContentType().ifPresent(texts::add);
            publish.getResponseTopic().ifPresent(topic -> texts.add(MqttUtf8String.of(topic.toString())));
            publish.getUserProperties()
                    .asList()
                    .forEach(property -> texts.addAll(List.of(property.getName(), property.getValue())));
        }
        for (MqttUtf8String text : texts) {
            if (text.containsShouldNotCharacters()) {
                throw new BadMessage(
                        Text.quote(text.toString())
                                + " holds a control character or a non-character, which brokers refuse in a topic or a property");
            }
        }
        return publish;
    }

    private String topic(Delivery delivery, ZoneId zone) throws BadMessage {
        Mapping expression = settings.topicExpression();
        if (expression == null) {
            return requireNonNull(settings.topic());
        }
        String topic = expression.text(expression.requiredValue(Mapping.scope(delivery, zone)));
        String problem = Topics.problemWithName(topic);
        if (problem != null) {
            throw expression.bad(Text.quote(topic) + " is not a topic: " + problem);
        }
        return topic;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // the watch on the timeout only closes the link
    public CompletableFuture<Result> write(List<Mqtt5Publish> publishes, boolean batched) throws Exception {
        MqttConnection used = link();
        // Set first: a publish blocks while the broker's window is full, and only closing the link frees it.
        CompletableFuture<Result> result =
                new CompletableFuture<Result>().orTimeout(timeouts.writeMs(), TimeUnit.MILLISECONDS);
        CompletableFuture<Result> watched = result.exceptionally(silence -> {
            used.close();
            return Result.whole(
                    Verdict.outage("no answer within the timeout of " + Units.duration(timeouts.writeMs())));
        });
        Result.whenAll(publishes.stream()
                        .map(publish -> used.publisher()
                                .apply(publish)
                                .handle((sent, failure) -> failure == null ? Verdict.ACK : judge(failure)))
                        .toList())
                .thenAccept(result::complete);
        return watched;
    }

    private static Verdict judge(Throwable failure) {
        Throwable error = failure instanceof CompletionException ? failure.getCause() : failure;
        if (error instanceof Mqtt5PubAckException refused) {
            return refusal(refused.getMqttMessage().getReasonCode());
        }
        if (error instanceof Mqtt5PubRecException refused) {
            return refusal(refused.getMqttMessage().getReasonCode());
        }
        return error instanceof MqttEncodeException
                ? Verdict.reject(String.valueOf(error.getMessage()))
                : Verdict.outage(failure);
    }

    private static Verdict refusal(Mqtt5ReasonCode code) {
        Outcome outcome = switch (code.getCode()) {
            case TOPIC_NAME_INVALID, PAYLOAD_FORMAT_INVALID -> Outcome.REJECT;
            case QUOTA_EXCEEDED -> Outcome.BUSY;
            default -> Outcome.RETRY;
        };
        return Verdict.of(
                outcome,
                "the broker answered " + code,
                outcome == Outcome.REJECT ? Verdict.Fault.VALUE : Verdict.Fault.SINK);
    }

    private MqttConnection link() throws Exception {
        if (link == null || !link.isUp()) {
            link = connecting.call(() -> MqttConnection.connect(settings, timeouts));
        }
        return link;
    }

    @Override
    public CompletableFuture<String> check() throws Exception {
        link();
        return CompletableFuture.completedFuture("it accepts the connection; nothing was published");
    }

    @Override
    public void close() {
        if (link != null) {
            link.close();
        }
    }
}
