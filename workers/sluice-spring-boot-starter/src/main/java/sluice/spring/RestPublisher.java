package sluice.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Calls {@code POST /publish}, and repeats the call for as long as that is safe and there is time. */
final class RestPublisher {
    private static final long FIRST_PAUSE_MS = 100;
    private static final long MAX_PAUSE_MS = 1000;

    private final URI url;
    private final String apiKey;
    private final Duration timeout;
    private final JsonMapping json;
    private final HttpClient http;

    RestPublisher(SluiceProperties properties, @Nullable SSLContext tls, JsonMapping json) {
        String server = properties.url().strip().replaceFirst("(/api/v5)?/*$", "");
        url = URI.create((server.contains("://") ? "" : "http://") + server + "/api/v5/publish");
        // A whole line of the server's key file also names the role.
        apiKey = properties.apiKey().strip().replaceFirst("^([^:]*:[^:]*):.*", "$1");
        timeout = properties.publishTimeout();
        this.json = json;
        HttpClient.Builder client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(timeout);
        http = (tls == null ? client : client.sslContext(tls)).build();
    }

    /** Returns the message's id. */
    String post(Map<String, Object> body, Map<String, String> headers, @Nullable String idempotencyKey) {
        if (!apiKey.contains(":")) {
            throw new SluicePublishException(
                    "Set sluice.api-key to key:secret, of a key that may publish.", false, null);
        }
        HttpRequest.Builder request = request(body, headers, idempotencyKey);
        long deadlineNs = System.nanoTime() + timeout.toNanos();
        boolean mayBeStored = false;
        try {
            for (long pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
                String problem;
                IOException cause = null;
                try {
                    request.timeout(Duration.ofNanos(Math.max(1, deadlineNs - System.nanoTime())));
                    HttpResponse<byte[]> reply = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
                    int status = reply.statusCode();
                    if (status == 200 && field(reply, "id") instanceof String id) {
                        return id;
                    }
                    problem = status == 202
                            ? "No queue or subscriber matches the topic."
                            : "HTTP " + status + ": "
                                    + Objects.requireNonNullElse(field(reply, "message"), "not a reply of Sluice's");
                    if (status < 500 && status != 429) {
                        throw failure(body, problem, mayBeStored, null);
                    }
                    mayBeStored |= status != 429;
                } catch (IOException e) {
                    cause = e;
                    problem = "No answer from " + url.getHost() + ":" + url.getPort() + ": " + e;
                    mayBeStored |= !(e instanceof ConnectException || e instanceof HttpConnectTimeoutException);
                }
                if ((mayBeStored && idempotencyKey == null)
                        || deadlineNs - System.nanoTime() < TimeUnit.MILLISECONDS.toNanos(2 * pauseMs)) {
                    throw failure(body, problem, mayBeStored, cause);
                }
                Thread.sleep(pauseMs);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(body, "The thread was interrupted.", true, e);
        }
    }

    private HttpRequest.Builder request(
            Map<String, Object> body, Map<String, String> headers, @Nullable String idempotencyKey) {
        HttpRequest.Builder request = HttpRequest.newBuilder(url)
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(apiKey.getBytes(UTF_8)))
                .header("Content-Type", "application/json");
        headers.forEach(request::header);
        if (idempotencyKey != null) {
            // A header holds only ASCII, and keys that lost their other letters would pass for each other.
            boolean plain = idempotencyKey.matches("[!-~]*");
            request.header("Idempotency-Key", plain ? idempotencyKey : URLEncoder.encode(idempotencyKey, UTF_8));
        }
        try {
            return request.POST(HttpRequest.BodyPublishers.ofByteArray(json.write(body)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private @Nullable Object field(HttpResponse<byte[]> reply, String name) throws IOException {
        boolean isJson = reply.headers().firstValue("Content-Type").orElse("").startsWith("application/json");
        return isJson && json.read(reply.body(), Object.class) instanceof Map<?, ?> fields ? fields.get(name) : null;
    }

    private static SluicePublishException failure(
            Map<String, Object> body, String problem, boolean mayBeStored, @Nullable Throwable cause) {
        String fate = mayBeStored ? " may not have been published. " : " was not published. ";
        return new SluicePublishException("The message to " + body.get("topic") + fate + problem, mayBeStored, cause);
    }
}
