package sluice.cli.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.JsonText;

/** Calls the REST API. It uses {@link HttpURLConnection}, which is ready far sooner than the JDK's newer client. */
public final class Rest {
    /** @param body as the server sent it */
    public record Reply(String body, JsonNode json) {
        public long number(String field) {
            return json.path(field).asLong();
        }

        /** Confines a request to the messages that this dry run of it counted. An older server gives no pin. */
        public void pin(ObjectNode request) {
            json.path("pin").forEachEntry(request::set);
        }

        public List<JsonNode> rows() {
            return json.path("data").valueStream().toList();
        }
    }

    private interface Reading<T> {
        T read(HttpURLConnection connection) throws IOException;
    }

    private static final int CONNECT_TIMEOUT_MS = 5000;
    private static final int READ_TIMEOUT_MS = 30_000;

    /** Purging or redriving millions of messages answers only when it is done. */
    private static final int CHANGE_TIMEOUT_MS = 3_600_000;

    private final URI server;
    private final Supplier<String> credentials;
    private final @Nullable SSLSocketFactory tls;
    private final Consumer<String> warnings;

    Rest(URI server, Supplier<String> credentials, @Nullable SSLSocketFactory tls, Consumer<String> warnings) {
        // Left on, it would send a reset or a redrive twice if the first reply were lost.
        System.setProperty("sun.net.http.retryPost", "false");
        this.server = server;
        this.credentials = credentials;
        this.tls = tls;
        this.warnings = warnings;
    }

    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** The path with one more query parameter, unless the value is null. */
    public static String with(String path, String parameter, @Nullable Object value) {
        return value == null
                ? path
                : path + (path.contains("?") ? "&" : "?") + parameter + "=" + encode(value.toString());
    }

    public static String dryRun(String path) {
        return with(path, "dry_run", true);
    }

    public Reply get(String path) {
        return call("GET", path, null);
    }

    /** Every page of a list. */
    public List<Reply> pages(String path) {
        List<Reply> pages = new ArrayList<>(List.of(get(path)));
        for (int page = 0; pages.get(page).json().path("meta").hasNonNull("cursor"); page++) {
            pages.add(get(with(
                    path, "cursor", pages.get(page).json().at("/meta/cursor").asText())));
        }
        return pages;
    }

    public List<JsonNode> rows(String path) {
        return pages(path).stream().flatMap(page -> page.rows().stream()).toList();
    }

    public Reply call(String method, String path, @Nullable JsonNode body) {
        return exchange(method, path, body, this::reply);
    }

    /** Posts, and copies a reply that is a file. */
    public void download(String path, OutputStream out) throws IOException {
        try (InputStream in = exchange("POST", path, JsonText.object(), this::file)) {
            in.transferTo(out);
        }
    }

    private InputStream file(HttpURLConnection connection) throws IOException {
        if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
            reply(connection); // throws the server's refusal
        }
        return connection.getInputStream();
    }

    private <T> T exchange(String method, String path, @Nullable JsonNode body, Reading<T> reading) {
        String authorization =
                "Basic " + Base64.getEncoder().encodeToString(credentials.get().getBytes(UTF_8));
        try {
            HttpURLConnection connection = (HttpURLConnection)
                    URI.create(server + "/api/v5" + path).toURL().openConnection();
            if (tls != null && connection instanceof HttpsURLConnection secure) {
                secure.setSSLSocketFactory(tls);
            }
            connection.setRequestMethod(method);
            connection.setInstanceFollowRedirects(false);
            connection.setConnectTimeout(CONNECT_TIMEOUT_MS);
            connection.setReadTimeout(method.equals("GET") ? READ_TIMEOUT_MS : CHANGE_TIMEOUT_MS);
            connection.setRequestProperty("Authorization", authorization);
            connection.setRequestProperty("Accept", "application/json");
            if (body != null) {
                connection.setRequestProperty("Content-Type", "application/json");
                connection.setDoOutput(true);
                try (OutputStream out = connection.getOutputStream()) {
                    out.write(JsonText.write(body).getBytes(UTF_8));
                }
            }
            return reading.read(connection);
        } catch (SSLException e) {
            throw new CommandFailure(
                    "TLS with " + server + " failed: " + e.getMessage() + ". Name the server's CA with --cacert.");
        } catch (IOException e) {
            String cause = e instanceof UnknownHostException ? "unknown host" : e.getMessage();
            throw new CommandFailure("No answer from " + server + " (" + cause
                    + "). Start a server with sluice serve, or name one with --url.");
        }
    }

    private Reply reply(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        String body;
        try (InputStream in = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
            body = in == null ? "" : new String(in.readAllBytes(), UTF_8);
        }
        JsonNode json = JsonText.read(body);
        if (status == HttpURLConnection.HTTP_NO_CONTENT || (status / 100 == 2 && json.isContainerNode())) {
            JsonNode missing = json.at("/meta/missing_shards");
            if (!missing.isEmpty()) {
                warnings.accept("The list lacks the shards " + missing + ", which did not answer. See: sluice doctor");
            }
            return new Reply(body, json);
        }
        if (!json.has("message")) {
            throw new CommandFailure(
                    server + " answered " + status + ", and not as a Sluice server would. Check --url.");
        }
        String message = json.path("message").asText();
        throw new CommandFailure(message + nextStep(status, message));
    }

    private static String nextStep(int status, String message) {
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            return " Set SLUICE_API_KEY=key:secret.";
        }
        Matcher missing = Pattern.compile("There is no queue |Queue \"([\\w.-]+)\" has no group ")
                .matcher(message);
        if (!missing.lookingAt()) {
            return "";
        }
        return " List them with: sluice " + (missing.group(1) == null ? "queue ls" : "group ls " + missing.group(1));
    }
}
