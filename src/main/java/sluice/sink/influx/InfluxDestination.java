package sluice.sink.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import sluice.setting.Fields;
import sluice.sink.Address;
import sluice.sink.Destination;
import sluice.sink.Timeouts;
import sluice.sink.Writer;
import sluice.sink.http.HttpDestination;
import sluice.sink.http.Posters;

/** @param writePath InfluxDB 1's route if a database is named, InfluxDB 2's if a bucket is */
public record InfluxDestination(
        Address url, String writePath, Map<String, String> headers, LineFormat lines, int concurrency)
        implements Destination {
    public static InfluxDestination parse(Fields in, Path baseDir) {
        Address url = Address.parse(in, "url", Posters.SCHEMES, baseDir);
        if (url.path().contains("?")) {
            throw in.bad("url", "must be the server's address alone, such as http://127.0.0.1:8086.");
        }
        if (in.has("database") == in.has("bucket")) {
            throw in.bad("database", "give either database, for InfluxDB 1, or bucket, for InfluxDB 2 and later.");
        }
        // Without it InfluxDB 2 answers 400, which would dead-letter every message.
        if (in.has("bucket") && !in.has("org")) {
            throw in.bad("org", "is required with a bucket. Where the server has no organisations, any name does.");
        }
        String route = in.has("database")
                ? "/write?db=" + escape(in.text("database")) + optional(in, "retention_policy", "rp")
                : "/api/v2/write?bucket=" + escape(in.text("bucket")) + optional(in, "org", "org");
        Map<String, String> headers = new HashMap<>(Map.of("Content-Type", "text/plain; charset=utf-8"));
        if (in.has("token")) {
            headers.put("Authorization", "Token " + in.parsed("token", HttpDestination::headerValue));
        } else if (in.has("username")) {
            String credentials = in.text("username") + ":" + in.text("password", "");
            headers.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
        return new InfluxDestination(url, url.path().replaceFirst("/$", "") + route, headers, new LineFormat(in), (int)
                in.integer("pool_size", 8, 1, MAX_BATCHES));
    }

    private static String optional(Fields in, String name, String parameter) {
        return in.has(name) ? "&" + parameter + "=" + escape(in.text(name)) : "";
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    @Override
    public String target() {
        return url + writePath;
    }

    @Override
    public Writer<?> open(String sinkName, Timeouts timeouts) {
        return new InfluxWriter(this, timeouts);
    }

    @Override
    public String toString() {
        return target();
    }
}
