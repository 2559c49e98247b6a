package sluice.cluster.rpc;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.Deserializers;
import com.fasterxml.jackson.databind.deser.ResolvableDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.Serializers;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.util.ClassUtil;
import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a record as the array of its components, so a field's tag is its position and no Java name is on the wire. A
 * reader skips the fields that a newer release has appended. Those that an older one lacks are null, 0 or false.
 */
final class RecordsAsArrays extends SimpleModule {
    private static final long serialVersionUID = 1;

    @Override
    public void setupModule(SetupContext context) {
        context.addSerializers(new Serializers.Base() {
            @Override
            public @Nullable JsonSerializer<?> findSerializer(
                    SerializationConfig config, JavaType type, BeanDescription bean) {
                return type.isRecordType() ? new Writer(type.getRawClass()) : null;
            }
        });
        context.addDeserializers(new Deserializers.Base() {
            @Override
            public @Nullable JsonDeserializer<?> findBeanDeserializer(
                    JavaType type, DeserializationConfig config, BeanDescription bean) {
                return type.isRecordType() ? new Reader(type) : null;
            }
        });
    }

    static List<JavaType> fieldsOf(JavaType record) {
        return Stream.of(record.getRawClass().getRecordComponents())
                .map(field ->
                        TypeFactory.defaultInstance().resolveMemberType(field.getGenericType(), record.getBindings()))
                .toList();
    }

    static Constructor<?> constructorOf(Class<?> record) {
        try {
            Constructor<?> constructor = record.getDeclaredConstructor(Stream.of(record.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray(Class<?>[]::new));
            constructor.setAccessible(true);
            return constructor;
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    private static final class Writer extends JsonSerializer<Object> {
        private final Method[] accessors;

        Writer(Class<?> record) {
            accessors = Stream.of(record.getRecordComponents())
                    .map(RecordComponent::getAccessor)
                    .toArray(Method[]::new);
            AccessibleObject.setAccessible(accessors, true);
        }

        @Override
        public void serialize(Object record, JsonGenerator out, SerializerProvider provider) throws IOException {
            out.writeStartArray();
            try {
                for (Method accessor : accessors) {
                    provider.defaultSerializeValue(accessor.invoke(record), out);
                }
            } catch (ReflectiveOperationException e) {
                throw JsonMappingException.from(out, "Cannot write " + record.getClass(), e);
            }
            out.writeEndArray();
        }
    }

    private static final class Reader extends JsonDeserializer<Object> implements ResolvableDeserializer {
        private final List<JsonDeserializer<Object>> readers = new ArrayList<>();
        private final List<JavaType> fields;
        private final Constructor<?> constructor;
        private final Object[] defaults;

        Reader(JavaType record) {
            fields = fieldsOf(record);
            constructor = constructorOf(record.getRawClass());
            defaults = fields.stream()
                    .map(field -> field.isPrimitive() ? ClassUtil.defaultValue(field.getRawClass()) : null)
                    .toArray();
        }

        /** Looking a field's reader up would cost more than reading the field. */
        @Override
        public void resolve(DeserializationContext context) throws JsonMappingException {
            for (JavaType field : fields) {
                readers.add(context.findRootValueDeserializer(field));
            }
        }

        @Override
        public Object deserialize(JsonParser in, DeserializationContext context) throws IOException {
            if (!in.isExpectedStartArrayToken()) {
                return context.handleUnexpectedToken(constructor.getDeclaringClass(), in);
            }
            Object[] values = defaults.clone();
            for (int tag = 0; in.nextToken() != JsonToken.END_ARRAY; tag++) {
                if (tag < values.length && !in.hasToken(JsonToken.VALUE_NULL)) {
                    values[tag] = readers.get(tag).deserialize(in, context);
                } else {
                    in.skipChildren();
                }
            }
            try {
                return constructor.newInstance(values);
            } catch (ReflectiveOperationException e) {
                throw JsonMappingException.from(in, "Cannot make " + constructor.getName(), e);
            }
        }

        @Override
        public boolean isCachable() {
            return true;
        }
    }
}
