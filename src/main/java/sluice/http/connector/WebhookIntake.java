package sluice.http.connector;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.http.rest.ApiError;
import sluice.http.rest.BodyMemory;
import sluice.http.rest.Pipelines;
import sluice.http.rest.Reply;
import sluice.memory.MemoryBudget;
import sluice.message.PostedBody;
import sluice.message.TraceContext;
import sluice.setting.Json;
import sluice.setting.Refusal;

/**
 * Stores a connection's webhook requests as they arrive. EMQX pipelines 100 of them, and Vert.x begins a request only
 * when the one before it is answered, which would cost a sync for each. So this handler stands ahead of Vert.x's, takes
 * the bodies, stores all of one read together, and passes on the bare requests. Vert.x then answers them in order, among
 * any other requests, and stops reading while they wait.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write closes the connection
public final class WebhookIntake extends ChannelInboundHandlerAdapter {
    static final String PATH = "/internal/mqtt/ingest";

    private static final Logger LOG = LoggerFactory.getLogger(WebhookIntake.class);
    private static final Reply OK = Reply.ok(Json.object().put("ok", true));

    /** What the connections of one server share. They all run on its one event loop. */
    public static final class Factory {
        private final Connectors connectors;
        private final int maxBodyBytes;
        private final MemoryBudget budget;

        public Factory(Connectors connectors, int maxBodyBytes, MemoryBudget budget) {
            this.budget = budget;
            this.connectors = connectors;
            this.maxBodyBytes = maxBodyBytes;
        }

        public void watch(HttpConnection connection) {
            ChannelHandlerContext vertx = Pipelines.vertxHandlerOf(connection);
            String host = connection.remoteAddress().hostAddress();
            vertx.pipeline().addBefore(vertx.name(), "webhook", new WebhookIntake(this, host));
        }

        /** Answers the webhook's requests, and leaves the rest to the router. */
        public Handler<HttpServerRequest> before(Handler<HttpServerRequest> router) {
            return request -> {
                if (isWebhook(request.method().name(), request.uri())) {
                    Pipelines.vertxHandlerOf(request.connection())
                            .pipeline()
                            .get(WebhookIntake.class)
                            .answers
                            .remove()
                            .onSuccess(reply -> reply.send(request.response()));
                } else {
                    router.handle(request);
                }
            };
        }
    }

    private final Factory factory;
    private final String host;

    /** One for each request that Vert.x was handed and has not begun. */
    private final Deque<Future<Reply>> answers = new ArrayDeque<>();

    private List<PostedBody> bodies = new ArrayList<>();
    private List<Promise<Reply>> promised = new ArrayList<>();

    /** The request whose body is arriving, and that body so far. */
    private @Nullable HttpRequest head;

    private ByteArrayOutputStream body = new ByteArrayOutputStream(0);

    private @Nullable BodyMemory memory;

    /** The rest of a refused body is arriving. */
    private boolean skipping;

    private WebhookIntake(Factory factory, String host) {
        this.factory = factory;
        this.host = host;
    }

    private static boolean isWebhook(String method, String uri) {
        if (!method.equals("POST") || !uri.startsWith(PATH)) {
            return false;
        }
        String rest = uri.substring(PATH.length());
        return rest.isEmpty() || rest.equals("/") || rest.startsWith("?") || rest.startsWith("/?");
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object part) {
        if (part instanceof HttpRequest request
                && request.decoderResult().isSuccess()
                && isWebhook(request.method().name(), request.uri())) {
            begin(context, request);
        } else if (part instanceof HttpContent content && (head != null || skipping)) {
            try {
                read(context, content);
            } finally {
                ReferenceCountUtil.release(content);
            }
        } else {
            context.fireChannelRead(part);
        }
    }

    private void begin(ChannelHandlerContext context, HttpRequest request) {
        head = request;
        long length = HttpUtil.getContentLength(request, 0L);
        Refusal refusal = factory.connectors.admit(request.headers().get("x-mqtt-token"), host);
        memory = new BodyMemory(factory.budget, context::close);
        refusal = refusal != null ? refusal : refusalOfSize(length, memory::covers);
        if (HttpUtil.is100ContinueExpected(request)) {
            if (refusal == null) {
                context.writeAndFlush(
                        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE),
                        context.voidPromise());
            } else {
                // The body may never come, so the next request could not be told from it.
                HttpUtil.setKeepAlive(request, false);
            }
        }
        if (refusal != null) {
            refuse(context, refusal);
        }
    }

    private void read(ChannelHandlerContext context, HttpContent content) {
        if (content.decoderResult().isFailure()) {
            // Not HTTP any more. With no answer the sender tries again.
            forgetBody();
            context.close(context.voidPromise());
            return;
        }
        if (head != null) {
            ByteBuf chunk = content.content();
            Refusal refusal =
                    refusalOfSize((long) body.size() + chunk.readableBytes(), requireNonNull(memory)::arrived);
            if (refusal != null) {
                refuse(context, refusal);
            } else {

                body.writeBytes(ByteBufUtil.getBytes(chunk));
            }
        }
        if (content instanceof LastHttpContent) {
            skipping = false;
            if (head != null) {
                Promise<Reply> answer = Promise.promise();
                BodyMemory held = requireNonNull(memory);
                memory = null;
                held.isWhole();
                answer.future().onComplete(answered -> held.release());
                bodies.add(new PostedBody(body.toByteArray(), TraceContext.ofHeaders(head.headers()::getAll)));
                promised.add(answer);
                passOn(context, answer.future());
            }
        }
    }

    /** Not 413, which the interface does not promise, and which EMQX treats as it does 400. */
    private @Nullable Refusal refusalOfSize(long bodyBytes, LongPredicate hasRoom) {
        Refusal refusal = null;
        if (bodyBytes > factory.maxBodyBytes) {
            refusal = Refusal.badRequest("The body is larger than " + factory.maxBodyBytes
                    + " bytes. Send less at once, or raise http.max_body_size.");
        } else if (!hasRoom.test(bodyBytes)) {
            refusal = BodyMemory.refusal();
        }
        if (refusal != null) {
            factory.connectors.turnedAway(refusal);
        }
        return refusal;
    }

    private void refuse(ChannelHandlerContext context, Refusal refusal) {
        skipping = true;
        passOn(context, Future.succeededFuture(reply(refusal)));
    }

    private void passOn(ChannelHandlerContext context, Future<Reply> answer) {
        HttpRequest request = requireNonNull(head);
        forgetBody();
        request.headers().remove(HttpHeaderNames.EXPECT);
        answers.add(answer);
        context.fireChannelRead(request);
        context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
    }

    private void forgetBody() {
        if (memory != null) {
            memory.release();
            memory = null;
        }
        body = new ByteArrayOutputStream(0);
        head = null;
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (!bodies.isEmpty()) {
            List<PostedBody> batch = bodies;
            List<Promise<Reply>> waiting = promised;
            bodies = new ArrayList<>();
            promised = new ArrayList<>();
            CompletableFuture.completedFuture(batch)
                    .thenCompose(factory.connectors::ingest)
                    .whenCompleteAsync((refusals, failure) -> answer(waiting, refusals, failure), context.executor());
        }
        context.fireChannelReadComplete();
    }

    /** Even a bug is answered with 503, since EMQX drops a message on 500. */
    private static void answer(
            List<Promise<Reply>> waiting, List<@Nullable Refusal> refusals, @Nullable Throwable failure) {
        if (failure != null) {
            LOG.error("webhook_failed", failure);
            Refusal internal = new Refusal(
                    Refusal.Code.SERVICE_UNAVAILABLE, "An internal error occurred; the server's log has it.");
            waiting.forEach(promise -> promise.complete(reply(internal)));
            return;
        }
        for (int i = 0; i < waiting.size(); i++) {
            waiting.get(i).complete(reply(refusals.get(i)));
        }
    }

    private static Reply reply(@Nullable Refusal refusal) {
        if (refusal == null) {
            return OK;
        }
        return refusal.code() == Refusal.Code.FORBIDDEN
                ? new ApiError(403, "BAD_TOKEN", refusal.getMessage()).reply()
                : ApiError.of(refusal).reply();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        forgetBody();
        promised.forEach(unread -> unread.tryFail("The connection has closed."));
        context.fireChannelInactive();
    }
}
