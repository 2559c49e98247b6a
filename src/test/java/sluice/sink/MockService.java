package sluice.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import sluice.servers.ChildServer;
import sluice.setting.Json;

/** A web service on loopback that remembers its requests and answers as the test says. */
public final class MockService implements AutoCloseable {
    public record Request(String uri, Headers headers, String body) {
        public JsonNode json() {
            return Json.read(body.getBytes(UTF_8));
        }

        public List<String> payloads() {
            return json().findValuesAsText("payload");
        }
    }

    /** @param headers names and values, in turn */
    public record Response(int status, String body, String... headers) {}

    public static final Response OK = new Response(200, "");

    public final List<Request> requests = new CopyOnWriteArrayList<>();
    public volatile Function<Request, Response> answer = request -> OK;
    private final CountDownLatch released = new CountDownLatch(1);
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    public MockService() {
        try {
            server = HttpServer.create(new InetSocketAddress(ChildServer.HOST, 0), 600);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    public String url() {
        return "http://" + ChildServer.HOST + ":" + port();
    }

    public int port() {
        return server.getAddress().getPort();
    }

    /** An answer that waits for {@link #release}. */
    public Response hang() {
        try {
            released.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return OK;
    }

    public void release() {
        released.countDown();
    }

    /** Of every envelope that it has been sent. */
    public List<String> payloads() {
        return requests.stream().flatMap(request -> request.payloads().stream()).toList();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Request request = new Request(
                    exchange.getRequestURI().toString(),
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            requests.add(request);
            Response response = answer.apply(request);
            for (int i = 0; i < response.headers.length; i += 2) {
                exchange.getResponseHeaders().add(response.headers[i], response.headers[i + 1]);
            }
            byte[] body = response.body.getBytes(UTF_8);
            exchange.sendResponseHeaders(response.status, body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        release();
        server.stop(0);
        threads.shutdown();
    }
}
