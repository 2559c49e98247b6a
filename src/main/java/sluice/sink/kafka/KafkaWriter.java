package sluice.sink.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.setting.KafkaClient;
import sluice.sink.BadMessage;
import sluice.sink.FailFast;
import sluice.sink.Mapping;
import sluice.sink.Result;
import sluice.sink.Timeouts;
import sluice.sink.Verdict;
import sluice.sink.Writer;

final class KafkaWriter implements Writer<ProducerRecord<byte[], byte[]>> {
    private final KafkaDestination settings;
    private final Map<String, Object> config = new HashMap<>();
    private final FailFast reaching = new FailFast();
    private @Nullable KafkaProducer<byte[], byte[]> producer;

    /** Some errors, such as a right that was missing, leave an idempotent producer failed for good. */
    private volatile @Nullable KafkaProducer<byte[], byte[]> spoiled;

    KafkaWriter(KafkaDestination settings, String sinkName, Timeouts timeouts) {
        this.settings = settings;
        config.put("client.id", "sluice-sink-" + sinkName);

        // The group has lingered already.
        config.put("linger.ms", 0);
        config.put("batch.size", 128 << 10);
        config.put("request.timeout.ms", Math.max(1, timeouts.writeMs() / 2));
        config.putAll(settings.client().settings(config));
        config.put("acks", "all");
        config.put("enable.idempotence", true);
        config.put("max.block.ms", timeouts.connectMs());
        config.put("delivery.timeout.ms", timeouts.writeMs());
    }

    @Override
    public ProducerRecord<byte[], byte[]> encode(Delivery delivery, ZoneId zone) throws BadMessage {
        Message message = delivery.stored().message();
        byte[] key = Objects.requireNonNullElse(delivery.stored().key(), message.topic())
                .getBytes(UTF_8);
        if (settings.key() != null) {
            JsonNode chosen = settings.key().value(Mapping.scope(delivery, zone));
            key = chosen == null ? null : Mapping.bytes(chosen);
        }
        ProducerRecord<byte[], byte[]> record =
                new ProducerRecord<>(settings.topic(), key, Mapping.payload(settings.payload(), delivery, zone));
        message.properties()
                .userProperties()
                .forEach(property ->
                        record.headers().add(property.name(), property.value().getBytes(UTF_8)));
        record.headers()
                .add("sluice-id", delivery.id().toString().getBytes(UTF_8))
                .add("sluice-topic", message.topic().getBytes(UTF_8));
        return record;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // the callback hears of each record
    public CompletableFuture<Result> write(List<ProducerRecord<byte[], byte[]>> records, boolean batched)
            throws Exception {
        reaching.call(this::partitions);
        KafkaProducer<byte[], byte[]> sender = producer();
        List<CompletableFuture<Verdict>> verdicts = new ArrayList<>();
        for (ProducerRecord<byte[], byte[]> record : records) {
            CompletableFuture<Verdict> verdict = new CompletableFuture<>();
            verdicts.add(verdict);
            try {
                sender.send(
                        record,
                        (metadata, error) -> verdict.complete(error == null ? Verdict.ACK : judge(error, sender)));
            } catch (RuntimeException e) {
                verdict.complete(judge(e, sender));
            }
            if (verdict.getNow(Verdict.ACK).outcome() == Outcome.RETRY) {
                // Each of the others would block as long, and fail the same way.
                verdicts.addAll(Collections.nCopies(records.size() - verdicts.size(), verdict));
                break;
            }
        }
        return Result.whenAll(verdicts);
    }

    private Verdict judge(Exception error, KafkaProducer<byte[], byte[]> sender) {
        if (error instanceof RecordTooLargeException || error instanceof InvalidRecordException) {
            return Verdict.reject(String.valueOf(error.getMessage()));
        }
        if (!(error instanceof RetriableException)) {
            spoiled = sender;
        }
        return Verdict.outage(error);
    }

    private int partitions() {
        return producer().partitionsFor(settings.topic()).size();
    }

    private KafkaProducer<byte[], byte[]> producer() {
        if (Objects.equals(producer, spoiled)) {
            close();
        }
        if (producer == null) {
            producer = newProducer();
        }
        return producer;
    }

    @SuppressWarnings("UnusedException") // the cause quotes the word that it stumbled on, often the password
    private KafkaProducer<byte[], byte[]> newProducer() {
        return KafkaClient.open(
                () -> new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()));
    }

    @Override
    public CompletableFuture<String> check() {
        return CompletableFuture.completedFuture("the topic has " + partitions() + " partitions");
    }

    @Override
    public void close() {
        if (producer != null) {
            producer.close(Duration.ofSeconds(1));
            producer = null;
        }
    }
}
