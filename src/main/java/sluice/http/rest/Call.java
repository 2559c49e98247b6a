package sluice.http.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

    /**
     * What a call says, which is all that another node needs to answer it.
     *
     * @param body null if it has none
     */
    public record Input(
            String actor,
            Map<String, String> path,
            JsonNode query,
            @Nullable JsonNode body) {}

    private record Client(RoutingContext context, RequestMemory memory) {}

    private final Input input;
    private final Context loop;
    private final ReplyStream stream;

    /** Null in a forwarded call. */
    private final @Nullable Client client;

    public Call(RoutingContext context, String actor, JsonNode query, JsonNode body, RequestMemory memory) {
        input = new Input(actor, context.pathParams(), query, body.isMissingNode() ? null : body);
        loop = context.vertx().getOrCreateContext();
        stream = ReplyStream.to(context.request());
        client = new Client(context, memory);
    }

    /** One that another node has admitted and forwarded. */
    public Call(Input input, Context loop, ReplyStream stream) {
        this.input = input;
        this.loop = loop;
        this.stream = stream;
        client = null;
    }

    public Input input() {
        return input;
    }

    private Client client() {
        return requireNonNull(client, "a route that needs the client's connection cannot be forwarded");
    }

    /** The name of the API key. */
    public String actor() {
        return input.actor();
    }

    public SocketAddress peer() {
        return client().context().request().remoteAddress();
    }

    public String path(String parameter) {
        return requireNonNull(input.path().get(parameter), parameter);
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
        return TraceContext.ofHeaders(client().context().request().headers()::getAll);
    }

    public @Nullable String header(String name) {
        return client().context().request().getHeader(name);
    }

    public Fields query() {
        return new Fields(input.query(), "");
    }

    public boolean dryRun() {
        return query().bool("dry_run", false);
    }

    public JsonNode body() {
        JsonNode body = input.body();
        if (body == null) {
            throw Refusal.badRequest("The body is empty, and this route needs JSON.");
        }
        return body;
    }

    /** The fields of a body that may be left out. */
    public Fields fields() {
        return new Fields(Objects.requireNonNullElse(input.body(), MissingNode.getInstance()), "");
    }

    /** Brings a result from the engine's threads back to the event loop. */
    public <T> Future<T> await(CompletableFuture<T> result) {
        return Future.fromCompletionStage(result, loop);
    }

    public <T> Future<Reply> answer(CompletableFuture<T> result, Function<T, JsonNode> render) {
        return await(result).map(value -> Reply.ok(render.apply(value)));
    }

    /** Runs a search for messages, and renders its page, each once there is memory for it. */
    public <T> Future<Reply> answerSearch(
            Supplier<CompletableFuture<T>> search,
            Function<T, Stream<Message>> messages,
            Function<T, JsonNode> render) {
        client().memory().release();
        return client().memory()
                .reserve(MemoryUse.SEARCHES, SEARCH_BYTES)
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
        return client().memory().reserve(MemoryUse.REPLIES, bytes).map(room -> Reply.ok(render.get()));
    }

    /** Runs if the connection ends before the whole reply is written. */
    public void whenUnsent(Runnable action) {
        client().memory().sent().onFailure(failure -> action.run());
    }

    /** For a job that may outlast the idle timeout. */
    public <T> Future<Reply> answerWhenDone(CompletableFuture<T> result, Function<T, JsonNode> render) {
        return keepAlive(answer(result, render));
    }

    /** Keeps the client's connection from being closed as idle. For a forwarded call, the node that has it does so. */
    public <T> Future<T> keepAlive(Future<T> job) {
        return client == null ? job : StillWorking.until(job, client.context(), IDLE_SECONDS * 1000L * 3 / 4);
    }

    /** Runs if the client goes away before it is answered, or the server begins to stop. */
    public void whenAbandoned(Runnable action) {
        client().context().response().closeHandler(closed -> action.run());
        client().context().request().connection().shutdownHandler(stopping -> action.run());
    }

    /** A streamed reply holds one chunk at a time, so what was reserved for a whole one is given back. */
    public Download download(String contentType) {
        return new Download(stream(), contentType);
    }

    /** As {@link #download}, for a writer on the event loop. */
    public ReplyStream stream() {
        if (client != null) {
            client.memory().release();
        }
        return stream;
    }

    /** Whether part of a streamed reply has gone out. */
    public boolean hasBegunReply() {
        return stream.hasBegun();
    }

    public boolean isAbandoned() {
        return stream.isClosed();
    }
}
