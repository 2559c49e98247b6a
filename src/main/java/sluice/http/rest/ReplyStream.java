package sluice.http.rest;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.concurrent.CompletableFuture;

/** Where a streamed reply goes: to the client, or to the node that has forwarded its call. */
public interface ReplyStream {
    /** Any thread. Completes once the chunk has been taken. */
    CompletableFuture<Void> write(String contentType, Buffer chunk);

    /** Gives what the route's action is to return. */
    Future<Reply> end(String contentType, Buffer last);

    /** Once a part has gone out, only a broken connection can tell the client of a failure. */
    void abort();

    boolean hasBegun();

    /** Whether the reader has gone. */
    boolean isClosed();

    static ReplyStream to(HttpServerRequest request) {
        HttpServerResponse response = request.response();
        return new ReplyStream() {
            @Override
            public CompletableFuture<Void> write(String contentType, Buffer chunk) {
                return begun(contentType).write(chunk).toCompletionStage().toCompletableFuture();
            }

            @Override
            public Future<Reply> end(String contentType, Buffer last) {
                HttpServerResponse whole =
                        response.headWritten() ? response : begun(contentType).setChunked(false);
                return whole.end(last).transform(ended -> Future.succeededFuture(Reply.NO_CONTENT));
            }

            @Override
            public void abort() {
                if (response.headWritten()) {
                    RequestMemory.hangUp(request);
                }
            }

            @Override
            public boolean hasBegun() {
                return response.headWritten();
            }

            @Override
            public boolean isClosed() {
                return response.closed();
            }

            private HttpServerResponse begun(String contentType) {
                return response.headWritten()
                        ? response
                        : response.setChunked(true)
                                .putHeader("Content-Type", contentType)
                                .putHeader("Cache-Control", "no-store")
                                .putHeader("X-Content-Type-Options", "nosniff");
            }
        };
    }
}
