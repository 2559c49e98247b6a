package sluice.expr;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneOffset;
import java.util.stream.Stream;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;

/** Messages for expressions to read. */
final class Scopes {
    static final long NOW_MS = 1_800_000_000_123L;

    private Scopes() {}

    static Message message(byte[] payload) {
        return new Message("yard/gate", payload, 1, false, Sender.named("kiln-4"), MessageProperties.NONE);
    }

    static MessageScope withPayload(String payload) {
        return new MessageScope(message(payload.getBytes(UTF_8)), NOW_MS, ZoneOffset.UTC);
    }

    static String render(String source, String payload) throws EvaluationException {
        return Expression.compile(source).render(withPayload(payload));
    }

    static Stream<String> linesOf(String resource) throws IOException {
        try (InputStream in = requireNonNull(Scopes.class.getResourceAsStream(resource))) {
            return new String(in.readAllBytes(), UTF_8).lines().filter(line -> !line.startsWith("#"));
        }
    }
}
