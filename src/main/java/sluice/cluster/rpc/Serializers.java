package sluice.cluster.rpc;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.MessageId;
import sluice.queue.delivery.Receipt;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.MessageFormat;

/** How the values travel that are not plain records, or are too many to go field by field. */
final class Serializers {
    private final SimpleModule module = new SimpleModule("forms");

    /** Either kind of {@link QueueAddress}. A null group means a share. */
    private record Address(
            String name, @Nullable String group, @Nullable TopicFilter filter) {
        static Address of(QueueAddress address) {
            if (address instanceof QueueAddress.ByName named) {
                return new Address(named.queue(), named.group(), named.filter());
            }
            QueueAddress.ByShare share = (QueueAddress.ByShare) address;
            return new Address(share.shareName(), null, share.filter());
        }

        QueueAddress parse() {
            return group == null
                    ? new QueueAddress.ByShare(name, requireNonNull(filter))
                    : new QueueAddress.ByName(name, group, filter);
        }
    }

    private Serializers() {}

    static SimpleModule module() {
        return new Serializers()
                .add(
                        Message.class,
                        byte[].class,
                        Serializers::bytesOf,
                        bytes -> MessageFormat.readWhole(new ByteReader(bytes)))
                .add(Delivery.class, byte[].class, Serializers::bytesOf, Serializers::delivery)
                .add(TopicFilter.class, String.class, TopicFilter::toString, TopicFilter::parse)
                .add(QueueAddress.class, Address.class, Address::of, Address::parse)
                .add(QueueSpec.class, JsonNode.class, QueueSpec::toJson, json -> QueueSpec.parse(json, ""))
                // Its stored form names its share, so the queue's name is not needed.
                .add(GroupSpec.class, JsonNode.class, GroupSpec::toStoredJson, json -> GroupSpec.parse("", json, ""))
                .add(MqSettings.class, JsonNode.class, MqSettings::written, json -> MqSettings.parse(json, "mq"))
                .module;
    }

    private <T, F> Serializers add(Class<T> type, Class<F> form, Function<T, F> toForm, Function<F, T> fromForm) {
        module.addSerializer(type, writing(toForm)).addDeserializer(type, new JsonDeserializer<T>() {
            @Override
            public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
                return fromForm.apply(context.readValue(in, form));
            }
        });
        return this;
    }

    static <T> JsonSerializer<T> writing(Function<T, ?> toForm) {
        return new JsonSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator out, SerializerProvider provider) throws IOException {
                provider.defaultSerializeValue(toForm.apply(value), out);
            }
        };
    }

    private static byte[] bytesOf(Message message) {
        ByteWriter out = new ByteWriter(message.weight());
        MessageFormat.writeWhole(message, out);
        return out.toBytes();
    }

    private static byte[] bytesOf(Delivery delivery) {
        StoredMessage stored = delivery.stored();
        Receipt receipt = delivery.receipt();
        ByteWriter out = new ByteWriter(stored.message().weight()).putText(delivery.queue());
        out.putInt(delivery.id().storeId())
                .putInt(delivery.id().queueId())
                .putVar(delivery.id().offset());
        stored.write(out.putVar(stored.offset()).putVar(stored.receivedAtMs()));
        out.putVar(delivery.attempt())
                .putInt(receipt.queueId())
                .putInt(receipt.groupId())
                .putLong(receipt.secret());
        return out.putByte(delivery.explicitAck() ? 1 : 0)
                .putByte(delivery.asEnvelope() ? 1 : 0)
                .toBytes();
    }

    private static Delivery delivery(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        return new Delivery(
                in.getText(),
                new MessageId(in.getInt(), in.getInt(), in.getVar()),
                StoredMessage.read(in.getVar(), in.getVar(), in),
                in.getVarInt(),
                new Receipt(in.getInt(), in.getInt(), in.getLong()),
                in.getByte() == 1,
                in.getByte() == 1);
    }
}
