package sluice.sink.redis;

import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.expr.Expression;
import sluice.setting.Fields;
import sluice.setting.Units;
import sluice.sink.Address;
import sluice.sink.Destination;
import sluice.sink.ForEach;
import sluice.sink.Mapping;
import sluice.sink.Timeouts;
import sluice.sink.Writer;

/** @param maxLength about how many entries the stream keeps */
public record RedisDestination(
        Address url,
        int database,
        @Nullable String username,
        @Nullable String password,
        String stream,
        ForEach forEach,
        List<Mapping> fields,
        long maxLength,
        int concurrency)
        implements Destination {
    private static final Address.Schemes SCHEMES = new Address.Schemes(List.of("redis"), 6379, List.of("rediss"), 6379);

    public static RedisDestination parse(Fields in, Path baseDir) {
        Address url = Address.parse(in, "url", SCHEMES, baseDir);
        if (!url.path().matches("/?\\d{0,6}")) {
            throw in.bad("url", "may end only in a database's number, as in redis://127.0.0.1:6379/0.");
        }
        List<Mapping> fields = Mapping.all(in, "fields");
        ForEach forEach = ForEach.parse(in);
        return new RedisDestination(
                url,
                Integer.parseInt("0" + url.path().replace("/", "")),
                in.optionalText("username"),
                in.optionalText("password"),
                in.text("stream"),
                forEach,
                fields.isEmpty() ? defaultFields(forEach) : fields,
                in.is("max_len", "infinity")
                        ? Units.INFINITE
                        : in.integer("max_len", Units.INFINITE, 1, Units.INFINITE),
                (int) in.integer("pool_size", 4, 1, MAX_BATCHES));
    }

    private static List<Mapping> defaultFields(ForEach forEach) {
        return Stream.concat(
                        Stream.of("id", "topic", "key", "clientid", "event_time"),
                        forEach.isOn() ? Stream.of("index", "item") : Stream.of("payload"))
                .map(name -> new Mapping(name, Expression.compile(name.equals("payload") ? "message.payload" : name)))
                .toList();
    }

    @Override
    public String target() {
        return url + "/" + database + ", stream " + stream;
    }

    @Override
    public int threads() {
        return concurrency;
    }

    @Override
    public Writer<?> open(String sinkName, Timeouts timeouts) throws GeneralSecurityException {
        return new RedisWriter(this, timeouts);
    }

    @Override
    public String toString() {
        return target();
    }
}
