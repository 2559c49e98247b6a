package sluice.spring;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import sluice.worker.OutcomeException;
import sluice.worker.SluiceOutcome;
import tools.jackson.databind.json.JsonMapper;

/** JSON by the application's own mapper, which is Jackson 2 in Spring Boot 3 and Jackson 3 in Spring Boot 4. */
interface JsonMapping {
    @Nullable
    Object read(byte[] json, Type type) throws IOException;

    byte[] write(Object value) throws IOException;

    /** Without the application's settings, for Sluice's own API. */
    JsonMapping plain();

    /** No payload could be mapped to such a type, so the messages must wait for the fix and not become dead letters. */
    private static OutcomeException unusableType(Exception cause) {
        return new OutcomeException(
                SluiceOutcome.RETRY, "The listener's type is unusable: " + cause.getMessage(), cause);
    }

    record Jackson2(ObjectMapper mapper) implements JsonMapping {
        static JsonMapping of(BeanFactory beans) {
            return new Jackson2(beans.getBeanProvider(ObjectMapper.class).getIfUnique(ObjectMapper::new));
        }

        @Override
        public @Nullable Object read(byte[] json, Type type) throws IOException {
            try {
                return mapper.readerFor(mapper.constructType(type))
                        .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                        .readValue(json);
            } catch (InvalidDefinitionException e) {
                throw unusableType(e);
            }
        }

        @Override
        public byte[] write(Object value) throws IOException {
            return mapper.writeValueAsBytes(value);
        }

        @Override
        public JsonMapping plain() {
            return new Jackson2(new ObjectMapper());
        }
    }

    record Jackson3(JsonMapper mapper) implements JsonMapping {
        static JsonMapping of(BeanFactory beans) {
            return new Jackson3(beans.getBeanProvider(JsonMapper.class).getIfUnique(JsonMapper::new));
        }

        @Override
        public @Nullable Object read(byte[] json, Type type) {
            try {
                return mapper.readValue(json, mapper.constructType(type));
            } catch (tools.jackson.databind.exc.InvalidDefinitionException e) {
                throw unusableType(e);
            }
        }

        @Override
        public byte[] write(Object value) {
            return mapper.writeValueAsBytes(value);
        }

        @Override
        public JsonMapping plain() {
            return new Jackson3(new JsonMapper());
        }
    }
}
