package sluice.sink.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.httpclient.Poster;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.sink.BadMessage;
import sluice.sink.Result;
import sluice.sink.Rows;
import sluice.sink.Timeouts;
import sluice.sink.Writer;
import sluice.sink.http.HttpReply;
import sluice.sink.http.Posters;

/** InfluxDB keeps the good points of a batch that it refuses; writing them again while splitting changes nothing. */
final class InfluxWriter implements Writer<Rows<String>> {
    private final InfluxDestination settings;
    private final Poster<HttpReply> poster;

    InfluxWriter(InfluxDestination settings, Timeouts timeouts) {
        this.settings = settings;
        poster = Posters.to(settings.url(), settings.concurrency(), timeouts);
    }

    @Override
    public Rows<String> encode(Delivery delivery, ZoneId zone) throws BadMessage {
        return settings.lines().of(delivery, zone);
    }

    @Override
    public long expandedBytes(Rows<String> lines) {
        return lines.bytes();
    }

    @Override
    public CompletableFuture<Result> write(List<Rows<String>> messages, boolean batched) {
        return post(messages.stream().flatMap(lines -> lines.each().stream()).toList())
                .thenApply(answer -> Result.whole(answer.as(answer.outcome())));
    }

    /** An empty write tests the credentials and the database. Some versions refuse it for being empty, but answer a ping. */
    @Override
    public CompletableFuture<String> check() {
        return post(List.of()).thenCompose(answer -> {
            String found = "a write of no points gave " + answer.describe();
            return switch (answer.outcome()) {
                case RETRY -> CompletableFuture.failedFuture(new IOException(answer.describe()));
                case BUSY -> CompletableFuture.completedFuture("warning: it is throttling requests; " + found);
                case REJECT ->
                    poster.ask("GET", settings.url().path().replaceFirst("/$", "") + "/ping", settings.headers())
                            .thenCompose(ping -> ping.outcome() == Outcome.REJECT
                                    ? CompletableFuture.failedFuture(answer.rejectsEverything())
                                    : CompletableFuture.completedFuture(found));
                default -> CompletableFuture.completedFuture(found);
            };
        });
    }

    private CompletableFuture<HttpReply> post(List<String> lines) {
        return poster.post(
                settings.writePath(), settings.headers(), String.join("", lines).getBytes(UTF_8));
    }

    @Override
    public void close() {
        poster.close();
    }
}
