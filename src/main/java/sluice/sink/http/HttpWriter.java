package sluice.sink.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import sluice.expr.EvaluationException;
import sluice.expr.Expression;
import sluice.httpclient.Poster;
import sluice.message.Message;
import sluice.message.TraceContext;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Envelope;
import sluice.queue.delivery.Outcome;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.sink.Result;
import sluice.sink.Timeouts;
import sluice.sink.Verdict;
import sluice.sink.Writer;

final class HttpWriter implements Writer<Delivery> {
    private static final String JSON = "application/json";
    private static final Set<Outcome> NAMEABLE = EnumSet.complementOf(EnumSet.of(Outcome.EXTEND));
    private static final Pattern JSON_START = Pattern.compile("\\uFEFF?\\s*[{\\[]");
    private static final int SNIFFED_BYTES = 64;

    private final HttpDestination settings;
    private final String path;
    private final Poster<HttpReply> poster;

    HttpWriter(HttpDestination settings, Timeouts timeouts) {
        this.settings = settings;
        path = (settings.url().path().startsWith("/") ? "" : "/")
                + settings.url().path();
        poster = Posters.to(settings.url(), settings.concurrency(), timeouts);
    }

    @Override
    public Delivery encode(Delivery delivery, ZoneId zone) {
        return delivery;
    }

    @Override
    public CompletableFuture<Result> write(List<Delivery> deliveries, boolean batched) {
        Delivery first = deliveries.get(0);
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        byte[] body;
        if (settings.body() == HttpDestination.Body.PAYLOAD) {
            body = first.stored().message().payload();
            headers.putAll(Map.of(
                    "Content-Type",
                    contentType(first.stored().message()),
                    "sluice-id",
                    first.id().toString(),
                    "sluice-attempt",
                    String.valueOf(first.attempt())));
        } else {
            body = Json.write(
                    batched
                            ? JsonNodeFactory.instance
                                    .arrayNode()
                                    .addAll(deliveries.stream()
                                            .map(Envelope::of)
                                            .toList())
                            : Envelope.of(first));
            headers.put("Content-Type", JSON);
        }
        // A request has one parent, so a batch has none unless its messages agree. Each envelope still holds its own.
        TraceContext trace = TraceContext.in(first.stored().message());
        if (trace != null
                && deliveries.stream()
                        .allMatch(each ->
                                trace.equals(TraceContext.in(each.stored().message())))) {
            headers.putAll(trace.fields());
        }
        headers.putAll(settings.headers());
        if (settings.signer() != null) {
            headers.putAll(settings.signer()
                    .headers(requestId(deliveries), Instant.now().getEpochSecond(), body));
        }
        return poster.post(path, headers, body).thenApply(answer -> Result.whole(judge(answer)));
    }

    /** A publisher chooses its Content Type, so it is passed on only if it is fit for a header. */
    private static String contentType(Message message) {
        String own = message.properties().contentType();
        if (own != null
                && own.contains("/")
                && HttpDestination.HEADER_VALUE.matcher(own).matches()) {
            return own.strip();
        }
        String start = new String(message.payload(), 0, Math.min(SNIFFED_BYTES, message.payload().length), UTF_8);
        return JSON_START.matcher(start).lookingAt() ? JSON : "application/octet-stream";
    }

    /** Receivers drop a repeated id, so two requests share one only if they hold the same messages. */
    private static String requestId(List<Delivery> deliveries) {
        String ids =
                deliveries.stream().map(delivery -> delivery.id().toString()).collect(Collectors.joining(","));
        return deliveries.size() == 1 ? ids : "batch_" + UUID.nameUUIDFromBytes(ids.getBytes(UTF_8));
    }

    private Verdict judge(HttpReply answer) {
        Expression expression = settings.outcome();
        if (expression == null) {
            return answer.as(answer.outcome());
        }
        try {
            Outcome named = named(expression, answer, answer.status());
            return answer.as(overridesStatus(expression, answer, named) ? named : answer.outcome());
        } catch (EvaluationException e) {
            return answer.outcome() != Outcome.ACK
                    ? answer.as(answer.outcome())
                    : Verdict.of(Outcome.RETRY, "outcome_expression: " + e.getMessage() + ", in " + answer.describe());
        }
    }

    /**
     * An expression written for the service's own replies must not finish a message on an error page, nor shorten a
     * pause. It may do so only for a status that it singles out, such as 409 for a repeat.
     */
    private static boolean overridesStatus(Expression expression, HttpReply answer, Outcome named)
            throws EvaluationException {
        Outcome usual = answer.outcome();
        if (usual == Outcome.ACK || named == Outcome.BUSY) {
            return true;
        }
        if (answer.status() >= 500) {
            return false;
        }
        boolean risky =
                named == Outcome.ACK || usual == Outcome.BUSY || (named == Outcome.IGNORE && usual != Outcome.REJECT);
        // The expression is evaluated without the body too, in case the body alone gives the same outcome.
        HttpReply bare = new HttpReply(answer.status(), null, null, new byte[0]);
        return !risky || singlesOut(expression, answer, named) || singlesOut(expression, bare, named);
    }

    private static boolean singlesOut(Expression expression, HttpReply answer, Outcome named) {
        int unassignedStatus = answer.status() / 100 * 100 + 98;
        return gives(expression, answer, answer.status(), named) && !gives(expression, answer, unassignedStatus, named);
    }

    private static boolean gives(Expression expression, HttpReply answer, int status, Outcome outcome) {
        try {
            return named(expression, answer, status) == outcome;
        } catch (EvaluationException e) {
            return false;
        }
    }

    private static Outcome named(Expression expression, HttpReply answer, int status) throws EvaluationException {
        ObjectNode bindings = Json.object();
        ObjectNode response = bindings.putObject("response").put("status", status);
        try {
            response.set("body", Json.read(answer.body()));
        } catch (Refusal notJson) {
            response.put("body", new String(answer.body(), UTF_8));
        }
        String word = expression.render(bindings).strip();
        if (word.isEmpty()) {
            return answer.outcome();
        }
        return NAMEABLE.stream()
                .filter(outcome -> outcome.name().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(
                        () -> new EvaluationException(Text.quote(word) + " is not ack, retry, reject, ignore or busy"));
    }

    /** Some working services answer 400 to OPTIONS or to HEAD. One that does so to both is refusing the request itself. */
    @Override
    public CompletableFuture<String> check() {
        return poster.ask("OPTIONS", path, settings.headers())
                .thenCompose(answer -> answer.status() != 400
                        ? found("OPTIONS", answer)
                        : poster.ask("HEAD", path, settings.headers())
                                .thenCompose(second -> second.status() != 400
                                        ? found("HEAD", second)
                                        : CompletableFuture.failedFuture(answer.rejectsEverything())));
    }

    private static CompletableFuture<String> found(String method, HttpReply answer) {
        if (answer.outcome() == Outcome.BUSY) {
            return CompletableFuture.completedFuture("warning: it is throttling requests, with " + answer.describe());
        }
        return answer.status() >= 502 && answer.status() <= 504
                ? CompletableFuture.failedFuture(new IOException(answer.describe()))
                : CompletableFuture.completedFuture(
                        "it answers " + method + " with HTTP " + answer.status() + "; no message was sent");
    }

    @Override
    public CompletableFuture<String> reach() {
        return poster.connect().thenApply(closed -> "it accepts connections; no request was sent");
    }

    @Override
    public void close() {
        poster.close();
    }
}
