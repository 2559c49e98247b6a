package sluice.cluster.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import sluice.engine.consume.ConsumerRef;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.MessageId;
import sluice.queue.delivery.Receipt;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Json;

/** Makes a fixed value of any type that can cross a link, with every field filled in. */
final class Samples {
    private static final MessageProperties PROPERTIES = new MessageProperties(
            1, 60, "text/plain", "reply", new byte[] {1}, List.of(new MessageProperties.UserProperty("名", "值")));
    static final Message MESSAGE = new Message(
            "t/1",
            new byte[] {0, -1},
            2,
            true,
            new Sender("c", "u", 5, "10.0.0.1", 4000, "ops"),
            PROPERTIES,
            "upstream",
            new Message.Origin("c", 7),
            800);
    static final Delivery DELIVERY = new Delivery(
            "q",
            new MessageId(-3, 1 << 24, 5),
            new StoredMessage(
                    5,
                    1000,
                    900,
                    "key",
                    "id",
                    new Lane(1, "tenant"),
                    new Message("t", new byte[1], 1, false, Sender.named("c"), PROPERTIES)),
            2,
            new Receipt(1 << 24, 9, -1),
            true,
            false);

    /** The types that have a form of their own in {@link Serializers}. */
    private static final Map<Class<?>, Object> FORMS = Map.of(
            Message.class,
            MESSAGE,
            Delivery.class,
            DELIVERY,
            TopicFilter.class,
            TopicFilter.parse("t/#"),
            QueueSpec.class,
            QueueSpec.parse(json("{'name':'q','topic_filter':'t/#','is_lastvalue':false}"), ""),
            GroupSpec.class,
            GroupSpec.parse("q", json("{'name':'g'}"), ""),
            MqSettings.class,
            MqSettings.parse(json("{}"), "mq"),
            ConsumerRef.class,
            new ConsumerRef(null, 7),
            QueueAddress.class,
            new QueueAddress.ByName("q", "g", TopicFilter.parse("t/+")));

    /** The components of each record met so far, and the constants of each enum. */
    final Map<String, List<String>> names = new TreeMap<>();

    private static JsonNode json(String text) {
        return Json.read(text.replace('\'', '"').getBytes(UTF_8));
    }

    /** @param tag the field's position in its record, which makes neighbouring fields differ */
    Object of(JavaType type, int tag) throws ReflectiveOperationException {
        Class<?> raw = type.getRawClass();
        Map<Class<?>, Object> known = new HashMap<>(FORMS);
        known.putAll(Map.of(String.class, "s" + tag, byte[].class, new byte[] {(byte) tag}));
        known.putAll(Map.of(int.class, tag + 1, Integer.class, tag + 1, long.class, tag + 1L, Long.class, tag + 1L));
        known.putAll(Map.of(double.class, tag + .5, Double.class, tag + .5, boolean.class, true, Boolean.class, true));
        known.put(long[].class, new long[] {tag});
        known.put(Void.class, null);
        if (known.containsKey(raw)) {
            return known.get(raw);
        } else if (JsonNode.class.isAssignableFrom(raw)) {
            return json("{'a':1}");
        } else if (raw == List.class || raw == Set.class) {
            Object element = of(type.getContentType(), tag);
            return raw == List.class ? List.of(element) : Set.of(element);
        } else if (raw == Map.class) {
            return Map.of(of(type.getKeyType(), tag), of(type.getContentType(), tag));
        } else if (raw.isEnum()) {
            List<Enum<?>> constants = List.of((Enum<?>[]) raw.getEnumConstants());
            names.put(
                    "enum " + raw.getName(), constants.stream().map(Enum::name).toList());
            return constants.get(0);
        } else if (!raw.isRecord()) {
            throw new AssertionError(raw + " cannot cross a link: make it a record, or give it a form in Serializers.");
        }
        names.put(
                "record " + raw.getName(),
                Stream.of(raw.getRecordComponents())
                        .map(RecordComponent::getName)
                        .toList());
        List<JavaType> fields = RecordsAsArrays.fieldsOf(type);
        Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = of(fields.get(i), i);
        }
        return RecordsAsArrays.constructorOf(raw).newInstance(values);
    }
}
