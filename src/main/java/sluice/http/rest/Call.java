package sluice.http.rest;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Future;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.message.TraceContext;
import sluice.queue.delivery.Envelope;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.Names;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** One request that has been admitted and read. */
public final class Call {
    /** A connection that is silent for this long is closed. It is longer than the longest pull, which is silent while it waits. */
    public static final int IDLE_SECONDS = 120;

    public static final Schema DRY_RUN =
            Schema.object().field("dry_run", Schema.BOOLEAN.about("Say what would happen, and change nothing"));

    public static final Schema PIN =
            Schema.MAP.about("In a dry run: fields to add to the body, so that the call takes only what was counted");

    /** A page of 2MB, and the message that takes it past that. */
    private static final long SEARCH_BYTES = 3 << 20;

    /** An envelope without its payload. */
    private static final int ENVELOPE_BYTES = 400;

    private final RoutingContext context;
    private final String actor;
    private final JsonNode query;
    private final JsonNode body;
    private final RequestMemory memory;

    public Call(RoutingContext context, String actor, JsonNode query, JsonNode body, RequestMemory memory) {
        this.memory = memory;
        this.context = context;
        this.actor = actor;
        this.query = query;
        this.body = body;
    }

    /** The name of the API key. */
    public String actor() {
        return actor;
    }

    public SocketAddress peer() {
        return context.request().remoteAddress();
    }

    public String path(String parameter) {
        return context.pathParam(parameter);
    }

    /** The queue that the path names. EMQX 6.0 wrote its topic filter there, and later a slash and the filter. */
    public Catalog.Entry queue(Catalog catalog) {
        String name = path("name");
        if (Names.isName(name)) {
            return catalog.get(name); // read as a filter, a repeated DELETE would take another queue
        }
        List<Catalog.Entry> matches = withFilter(catalog, name);
        if (matches.isEmpty() && name.startsWith("/")) {
            matches = withFilter(catalog, name.substring(1));
        }
        if (matches.size() > 1) {
            String names = matches.stream().map(match -> match.spec().name()).collect(Collectors.joining(", "));
            throw Refusal.badRequest("Several queues have the filter " + Text.quote(name) + ". Name one of them: "
                    + Text.cut(names, 200) + ".");
        }
        return matches.isEmpty() ? catalog.get(name) : matches.get(0);
    }

    private static List<Catalog.Entry> withFilter(Catalog catalog, String filter) {
        return catalog.queues().stream()
                .filter(queue -> queue.spec().filter().toString().equals(filter))
                .toList();
    }

    public String queueName(Catalog catalog) {
        return queue(catalog).spec().name();
    }

    public String groupName() {
        return path("group");
    }

    public @Nullable TraceContext trace() {
        return TraceContext.ofHeaders(context.request().headers()::getAll);
    }

    public @Nullable String header(String name) {
        return context.request().getHeader(name);
    }

    public Fields query() {
        return new Fields(query, "");
    }

    public boolean dryRun() {
        return query().bool("dry_run", false);
    }

    public JsonNode body() {
        if (body.isMissingNode()) {
            throw Refusal.badRequest("The body is empty, and this route needs JSON.");
        }
        return body;
    }

    /** The fields of a body that may be left out. */
    public Fields fields() {
        return new Fields(body, "");
    }

    /** Brings a result from the engine's threads back to the event loop. */
    public <T> Future<T> await(CompletableFuture<T> result) {
        return Future.fromCompletionStage(result, context.vertx().getOrCreateContext());
    }

    public <T> Future<Reply> answer(CompletableFuture<T> result, Function<T, JsonNode> render) {
        return await(result).map(value -> Reply.ok(render.apply(value)));
    }

    /** Runs a search for messages, and renders its page, each once there is memory for it. */
    public <T> Future<Reply> answerSearch(
            Supplier<CompletableFuture<T>> search,
            Function<T, Stream<Message>> messages,
            Function<T, JsonNode> render) {
        memory.release();
        return memory.reserve(MemoryUse.SEARCHES, SEARCH_BYTES)
                .compose(room -> await(search.get()))
                .compose(page -> renderWhenRoom(messages.apply(page), () -> render.apply(page)));
    }

    /** Renders a reply that holds these messages, once there is memory for it. */
    public Future<Reply> answerWith(Stream<StoredMessage> messages, Supplier<JsonNode> render) {
        return renderWhenRoom(messages.map(StoredMessage::message), render);
    }

    private Future<Reply> renderWhenRoom(Stream<Message> messages, Supplier<JsonNode> render) {
        long bytes = messages.mapToLong(message -> ENVELOPE_BYTES
                        + message.weight()
                        - message.payload().length
                        + Envelope.jsonBytes(message.payload()))
                .sum();
        return memory.reserve(MemoryUse.REPLIES, bytes).map(room -> Reply.ok(render.get()));
    }

    /** Runs if the connection ends before the whole reply is written. */
    public void whenUnsent(Runnable action) {
        memory.sent().onFailure(failure -> action.run());
    }

    /** For a job that may outlast the idle timeout. */
    public <T> Future<Reply> answerWhenDone(CompletableFuture<T> result, Function<T, JsonNode> render) {
        return StillWorking.until(answer(result, render), context, IDLE_SECONDS * 1000L * 3 / 4);
    }

    /** Runs if the client goes away before it is answered, or the server begins to stop. */
    public void whenAbandoned(Runnable action) {
        context.response().closeHandler(closed -> action.run());
        context.request().connection().shutdownHandler(stopping -> action.run());
    }

    /** A streamed reply holds one chunk at a time, so what was reserved for a whole one is given back. */
    public Download download(String contentType) {
        memory.release();
        return new Download(context.request(), contentType);
    }

    public boolean isAbandoned() {
        return context.response().closed();
    }
}
