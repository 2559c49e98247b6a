package sluice.sink.http;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.expr.Expression;
import sluice.setting.Fields;
import sluice.sink.Address;
import sluice.sink.Destination;
import sluice.sink.Timeouts;
import sluice.sink.Writer;

public record HttpDestination(
        Address url,
        Map<String, String> headers,
        Body body,
        @Nullable Signer signer,
        @Nullable Expression outcome,
        int concurrency)
        implements Destination {
    enum Body {
        ENVELOPE,
        PAYLOAD
    }

    static final Pattern HEADER_VALUE = Pattern.compile("[ -~]{0,8000}");
    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");
    private static final Pattern OWN_HEADER = Pattern.compile(
            "content-length|transfer-encoding|connection|upgrade|expect|webhook-(id|timestamp|signature)",
            Pattern.CASE_INSENSITIVE);

    public static HttpDestination parse(Fields in, Path baseDir) {
        return new HttpDestination(
                Address.parse(in, "url", Posters.SCHEMES, baseDir),
                headers(in.object("headers")),
                in.choice("body", Body.ENVELOPE),
                in.has("secret") ? in.parsed("secret", Signer::new) : null,
                in.has("outcome_expression")
                        ? in.parsed(
                                "outcome_expression",
                                source -> Expression.compile(source).checkVariables(List.of("response")))
                        : null,
                (int) in.integer("pool_size", MAX_BATCHES, 1, MAX_BATCHES));
    }

    private static Map<String, String> headers(Fields in) {
        Map<String, String> headers = new TreeMap<>();
        for (String name : in.names()) {
            if (!HEADER_NAME.matcher(name).matches() || OWN_HEADER.matcher(name).matches()) {
                throw in.bad(name, "is not a header that can be set.");
            }
            headers.put(name, in.parsed(name, HttpDestination::headerValue));
        }
        return headers;
    }

    /** @throws IllegalArgumentException if the text could not be sent as it is, or would end the header */
    public static String headerValue(String text) {
        if (!HEADER_VALUE.matcher(text.strip()).matches()) {
            throw new IllegalArgumentException("must be one line of at most 8,000 ASCII characters.");
        }
        return text.strip();
    }

    @Override
    public String target() {
        return url.toString();
    }

    /** Bare payloads cannot share a request. */
    @Override
    public boolean takesBatches() {
        return body == Body.ENVELOPE;
    }

    @Override
    public Writer<?> open(String sinkName, Timeouts timeouts) {
        return new HttpWriter(this, timeouts);
    }

    @Override
    public String toString() {
        return target();
    }
}
