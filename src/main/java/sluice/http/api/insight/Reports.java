package sluice.http.api.insight;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import sluice.http.rest.Call;
import sluice.http.rest.Download;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.setting.Json;
import sluice.setting.Refusal;

/**
 * Streams the replies that cover every queue and group. The figures behind one take about a kilobyte a group, so only a
 * few are gathered at once, and the other requests wait their turn. A reader that stalls loses its place to them.
 */
public final class Reports {
    interface Writer<T, O> {
        void write(T figures, O out) throws IOException;
    }

    private static final int AT_ONCE = 2;
    private static final int MAX_WAITING = 256;

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            AT_ONCE, AT_ONCE, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), Reports::newThread);

    public Reports() {
        threads.allowCoreThreadTimeOut(true);
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "sluice-report");
        thread.setDaemon(true);
        return thread;
    }

    /** @param gather called when the request's turn has come */
    <T> Future<Reply> send(
            Call call, String contentType, Supplier<CompletableFuture<T>> gather, Writer<T, OutputStream> writer) {
        Download download = call.download(contentType);
        download.yieldWhile(() -> !threads.getQueue().isEmpty());
        Runnable job = () -> {
            try {
                if (!call.isAbandoned()) {
                    writer.write(gather.get().join(), download);
                    download.drain();
                }
            } catch (IOException | UncheckedIOException e) {
                throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "The reply could not be sent. " + e.getMessage());
            }
        };
        try {
            return call.await(CompletableFuture.runAsync(job, threads)).transform(download::end);
        } catch (RejectedExecutionException e) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS,
                    MAX_WAITING + " requests about all queues are waiting already. Try again, or ask about one queue.");
        }
    }

    /** The writer gives the fields of one object. */
    <T> Future<Reply> sendJson(Call call, Supplier<CompletableFuture<T>> gather, Writer<T, JsonGenerator> fields) {
        return send(call, "application/json", gather, (figures, out) -> {
            JsonGenerator json = Json.MAPPER.createGenerator(out);
            json.writeStartObject();
            fields.write(figures, json);
            json.writeEndObject();
            json.close();
        });
    }

    /** Writes a field that is an array, a row at a time. Returns how many rows it has. */
    static int array(JsonGenerator json, String field, Stream<? extends JsonNode> rows) throws IOException {
        int count = 0;
        json.writeArrayFieldStart(field);
        for (Iterator<? extends JsonNode> each = rows.iterator(); each.hasNext(); count++) {
            json.writeTree(each.next());
        }
        json.writeEndArray();
        return count;
    }

    /** Writes the same fields as {@link Paging#whole}. */
    static void list(JsonGenerator json, Stream<? extends JsonNode> rows) throws IOException {
        int count = array(json, "data", rows);
        json.writeObjectField("meta", Json.object().put("hasnext", false).put("count", count));
    }
}
