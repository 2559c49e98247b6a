package sluice.httpclient;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnectOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import sluice.setting.Units;

/** POSTs to one server over kept connections. It follows no redirect, and reads only the start of a reply. */
public final class Poster<R> implements AutoCloseable {
    /** Makes the caller's own form of a reply, from its status, two of its headers and the start of its body. */
    public interface ReplyReader<R> {
        R read(int status, @Nullable String retryAfter, @Nullable String date, byte[] body);
    }

    private static final int MAX_REPLY_BYTES = 64 << 10;

    private final HttpClientOptions server;
    private final long timeoutMs;
    private final ReplyReader<R> replies;
    private final Vertx vertx;
    private final Context loop;
    private final HttpClientAgent client;

    /**
     * @param server its default host and port are the ones used
     * @param timeoutMs from sending a request to the end of its reply
     */
    public Poster(HttpClientOptions server, int connections, long timeoutMs, ReplyReader<R> replies) {
        this.server = server;
        this.timeoutMs = timeoutMs;
        this.replies = replies;
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(1)
                .setWorkerPoolSize(1)
                .setInternalBlockingPoolSize(1)
                .setUseDaemonThread(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        loop = vertx.getOrCreateContext();
        client = vertx.createHttpClient(server, new PoolOptions().setHttp1MaxSize(connections));
    }

    public CompletableFuture<R> post(String path, Map<String, String> headers, byte[] body) {
        return request(HttpMethod.POST, path, headers, body);
    }

    /** A request without a body, in a method that changes nothing. */
    public CompletableFuture<R> ask(String method, String path, Map<String, String> headers) {
        return request(HttpMethod.valueOf(method), path, headers, new byte[0]);
    }

    private CompletableFuture<R> request(HttpMethod method, String path, Map<String, String> headers, byte[] body) {
        RequestOptions options = new RequestOptions()
                .setMethod(method)
                .setURI(path)
                .setFollowRedirects(false)
                .putHeader("User-Agent", "Sluice");
        headers.forEach(options::putHeader);
        CompletableFuture<R> answer = new CompletableFuture<>();
        loop.runOnContext(unused -> client.request(options)
                .compose(request -> send(request, body, answer))
                .onFailure(answer::completeExceptionally));
        return answer;
    }

    private io.vertx.core.Future<Void> send(HttpClientRequest request, byte[] body, CompletableFuture<R> answer) {
        long timer = vertx.setTimer(timeoutMs, id -> {
            answer.completeExceptionally(
                    new TimeoutException("no answer within the timeout of " + Units.duration(timeoutMs)));
            request.connection().close();
        });
        return request.send(Buffer.buffer(body))
                .compose(response -> read(response, answer))
                .onComplete(ended -> vertx.cancelTimer(timer));
    }

    private io.vertx.core.Future<Void> read(HttpClientResponse response, CompletableFuture<R> answer) {
        Buffer body = Buffer.buffer();
        Runnable finish = () -> answer.complete(replies.read(
                response.statusCode(), response.getHeader("Retry-After"), response.getHeader("Date"), body.getBytes()));
        response.exceptionHandler(answer::completeExceptionally);
        response.handler(chunk -> {
            if (body.length() <= MAX_REPLY_BYTES && body.appendBuffer(chunk).length() > MAX_REPLY_BYTES) {
                finish.run();
                response.request().connection().close();
            }
        });
        return response.end().onSuccess(ended -> {
            // After a failover this connection still leads to the old server, while a new one may reach its successor.
            if (response.statusCode() >= 500 || response.statusCode() == 403 || response.statusCode() == 421) {
                response.request().connection().close();
            }
            finish.run();
        });
    }

    /** Opens a connection, with its TLS handshake, and sends nothing. */
    public CompletableFuture<Void> connect() {
        HttpConnectOptions options =
                new HttpConnectOptions().setHost(server.getDefaultHost()).setPort(server.getDefaultPort());
        return client.connect(options)
                .compose(connection -> connection.close())
                .toCompletionStage()
                .toCompletableFuture();
    }

    @Override
    public void close() {
        vertx.close();
    }
}
