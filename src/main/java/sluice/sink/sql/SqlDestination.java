package sluice.sink.sql;

import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.setting.Fields;
import sluice.sink.Destination;
import sluice.sink.ForEach;
import sluice.sink.Mapping;
import sluice.sink.Timeouts;
import sluice.sink.Writer;

/**
 * @param table a name, perhaps after a schema and a dot
 * @param required the columns whose value a message must have
 */
public record SqlDestination(
        Dialect dialect,
        String url,
        String username,
        String password,
        String table,
        ForEach forEach,
        List<Mapping> columns,
        Set<String> required,
        boolean upsert,
        int poolSize,
        ZoneId zone)
        implements Destination {
    private static final Pattern URL =
            Pattern.compile("jdbc:(mariadb|mysql|postgresql)(:(?:\\w+:)?//[^?@]+(?:\\?.*)?)", Pattern.CASE_INSENSITIVE);
    private static final Pattern PASSWORD_IN_URL = Pattern.compile("[?&;(]password=", Pattern.CASE_INSENSITIVE);
    private static final int MAX_COLUMNS = 1000;

    public static SqlDestination parse(Fields in, ZoneId zone) {
        Matcher url = URL.matcher(in.text("url").strip());
        if (!url.matches() || PASSWORD_IN_URL.matcher(url.group()).find()) {
            throw in.bad(
                    "url",
                    "must be jdbc:mariadb://host/database, jdbc:mysql://host/database or jdbc:postgresql://host/database. Put credentials in username and password.");
        }
        Dialect dialect = url.group(1).equalsIgnoreCase("postgresql") ? Dialect.POSTGRESQL : Dialect.MARIADB;
        if (!in.text("table").matches("[^.\\p{Cntrl}]+(\\.[^.\\p{Cntrl}]+)?")) {
            throw in.bad("table", "must be a table's name, or schema.table.");
        }
        List<Mapping> columns = Mapping.all(in, "columns");
        if (columns.isEmpty() || columns.size() > MAX_COLUMNS) {
            throw in.bad(
                    "columns",
                    "must map 1 to " + MAX_COLUMNS
                            + " columns to expressions, such as { device_id = \"payload.device_id\" }.");
        }
        return new SqlDestination(
                dialect,
                "jdbc:" + Fields.word(dialect) + url.group(2),
                in.text("username", ""),
                in.text("password", ""),
                in.text("table"),
                ForEach.parse(in),
                columns,
                Mapping.subset(in, "required", "columns"),
                in.bool("upsert", false),
                (int) in.integer("pool_size", 8, 1, MAX_BATCHES),
                zone);
    }

    @Override
    public String target() {
        return url.replaceFirst("\\?.*", "") + ", table " + table;
    }

    @Override
    public int concurrency() {
        return poolSize;
    }

    @Override
    public int threads() {
        return poolSize;
    }

    @Override
    public boolean overwrites() {
        return upsert;
    }

    @Override
    public Writer<?> open(String sinkName, Timeouts timeouts) {
        return new SqlWriter(this, sinkName, timeouts);
    }

    @Override
    public String toString() {
        return target();
    }
}
