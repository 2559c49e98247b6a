package sluice.sink.sql;

import com.fasterxml.jackson.databind.JsonNode;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.log.StoredMessage;
import sluice.sink.BadMessage;
import sluice.sink.ForEach;
import sluice.sink.Mapping;
import sluice.sink.Result;
import sluice.sink.Rows;
import sluice.sink.Timeouts;
import sluice.sink.Verdict;
import sluice.sink.Writer;

final class SqlWriter implements Writer<SqlWriter.Values> {
    record Values(Rows<List<@Nullable JsonNode>> rows, StoredMessage message) {}

    private static final int DEADLOCK_TRIES = 5;

    /** So that an ALTER TABLE is noticed. */
    private static final long DESCRIBE_EVERY_NS = TimeUnit.SECONDS.toNanos(5);

    /** It would make every connection's error a different one. */
    private static final Pattern CONNECTION_NUMBER = Pattern.compile("^\\(conn=\\d+\\) ");

    private final SqlDestination settings;
    private final Timeouts timeouts;
    private final HikariDataSource pool;
    private final UpsertOrder upsertOrder = new UpsertOrder();
    private volatile @Nullable SqlTable described;
    private volatile long describedAtNs;

    SqlWriter(SqlDestination settings, String sinkName, Timeouts timeouts) {
        this.settings = settings;
        this.timeouts = timeouts;
        HikariConfig config = new HikariConfig();
        config.setPoolName("sluice-sink-" + sinkName);
        config.setJdbcUrl(settings.url());
        config.setUsername(settings.username().isEmpty() ? null : settings.username());
        config.setPassword(settings.password());
        config.setAutoCommit(false);
        config.setMinimumIdle(0);
        config.setMaximumPoolSize(settings.poolSize());
        config.setConnectionTimeout(timeouts.connectMs());
        config.setValidationTimeout(timeouts.connectMs());
        config.setInitializationFailTimeout(-1);
        settings.dialect().driverOptions(timeouts).forEach(config::addDataSourceProperty);
        pool = new HikariDataSource(config);
    }

    @Override
    public Values encode(Delivery delivery, ZoneId zone) throws BadMessage {
        return new Values(
                settings.forEach().rows(delivery, zone, (scope, index) -> values(scope), SqlWriter::bytes),
                delivery.stored());
    }

    @Override
    public long expandedBytes(Values message) {
        return message.rows().bytes();
    }

    private static long bytes(List<@Nullable JsonNode> row) {
        return row.stream()
                .mapToLong(value -> ForEach.VALUE_BYTES + (value == null ? 0L : Mapping.bytes(value).length))
                .sum();
    }

    private List<@Nullable JsonNode> values(MessageScope scope) throws BadMessage {
        List<@Nullable JsonNode> values = new ArrayList<>(settings.columns().size());
        for (Mapping column : settings.columns()) {
            values.add(settings.required().contains(column.name()) ? required(column, scope) : column.value(scope));
        }
        return values;
    }

    private static JsonNode required(Mapping column, MessageScope scope) throws BadMessage {
        JsonNode value = column.requiredValue(scope);
        if (Mapping.isEmptyText(value)) {
            throw column.bad("a value is required, but " + column.expression() + " is empty");
        }
        return value;
    }

    @Override
    public CompletableFuture<Result> write(List<Values> messages, boolean batched) {
        try (Connection connection = connect()) {
            return CompletableFuture.completedFuture(write(connection, messages));
        } catch (SQLException e) {
            return CompletableFuture.completedFuture(Result.whole(Verdict.outage(startOver(e))));
        }
    }

    private Result write(Connection connection, List<Values> messages) throws SQLException {
        SqlTable table = table(connection);
        List<Row> rows = new ArrayList<>(messages.size());
        List<Verdict> verdicts = new ArrayList<>(messages.size());
        for (Values values : messages) {
            try {
                rows.addAll(convert(table, values));
                verdicts.add(Verdict.ACK);
            } catch (BadMessage e) {
                verdicts.add(e.verdict());
            }
        }
        for (int tries = 1; ; tries++) {
            try {
                long skipped = commit(connection, table, rows);
                // The database counts rows and the sink's totals count messages, so rows stand for their share of
                // those.
                long written = verdicts.stream().filter(Verdict.ACK::equals).count();
                return new Result(verdicts, (int) (skipped * written / Math.max(1, rows.size())));
            } catch (SQLException e) {
                if (!SqlErrors.isDeadlock(e) || tries == DEADLOCK_TRIES) {
                    return Result.whole(rejection(connection, table, e));
                }
                connection.rollback();
            }
        }
    }

    private List<Row> convert(SqlTable table, Values values) throws BadMessage {
        List<Row> rows = new ArrayList<>(values.rows().each().size());
        for (List<@Nullable JsonNode> byColumn : values.rows().each()) {
            try {
                rows.add(table.convert(byColumn, values.message()));
            } catch (BadMessage e) {
                throw settings.forEach().located(e, rows.size());
            }
        }
        return rows;
    }

    @Override
    public void wereWritten(List<Values> messages) throws SQLException {
        SqlTable table;
        try (Connection connection = connect()) {
            table = table(connection);
        }
        for (Values values : messages) {
            try {
                convert(table, values).forEach(row -> upsertOrder.wasWritten(table.keyOf(row), row.version()));
            } catch (BadMessage ignored) {
                // The table has changed since it was written, and no such row can be in it now.
            }
        }
    }

    /** Returns how many rows needed no writing. */
    private int commit(Connection connection, SqlTable table, List<Row> rows) throws SQLException {
        if (settings.upsert()) {
            return upsertOrder.write(rows, table::keyOf, current -> {
                table.upsert(connection, current);
                connection.commit();
            });
        }
        int duplicates = table.insert(connection, rows);
        connection.commit();
        return duplicates;
    }

    /** @throws SQLException if the error is an outage. An unknown one is, if an insert of no rows fails too. */
    private Verdict rejection(Connection connection, SqlTable table, SQLException error) throws SQLException {
        Verdict.Fault fault = table.fault(error);
        if (fault == Verdict.Fault.SINK) {
            throw error;
        }
        connection.rollback();
        if (fault == Verdict.Fault.UNKNOWN) {
            table.insertNothing(connection);
        }
        return Verdict.of(Outcome.REJECT, plain(String.valueOf(error.getMessage())), fault);
    }

    @Override
    public CompletableFuture<String> check() {
        try (Connection connection = connect()) {
            return CompletableFuture.completedFuture(new SqlTable(connection, settings).review(connection));
        } catch (SQLException e) {
            return CompletableFuture.failedFuture(new SQLException(startOver(e)));
        }
    }

    /**
     * Forgets the table and drops every connection, and returns the outage's reason. After a failover the open
     * connections lead to a read-only server, while a new one reaches the primary.
     */
    private String startOver(SQLException error) {
        described = null;
        pool.getHikariPoolMXBean().softEvictConnections();
        return outage(error);
    }

    private Connection connect() throws SQLException {
        Connection connection = pool.getConnection();
        try {
            connection.setNetworkTimeout(Runnable::run, timeouts.writeMs());
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    private SqlTable table(Connection connection) throws SQLException {
        SqlTable table = described;
        if (table == null || System.nanoTime() - describedAtNs > DESCRIBE_EVERY_NS) {
            table = new SqlTable(connection, settings);
            described = table;
            describedAtNs = System.nanoTime();
        }
        return table;
    }

    /** MySQL 8 as it is installed refuses a plain login, and the driver's words do not say what to do. */
    private static String outage(SQLException error) {
        String reason = plain(Verdict.outage(error).reason());
        return reason.startsWith("RSA public key is not available")
                ? "MySQL takes this user's password only over TLS or under its own key. Add sslMode=verify-full to url, or"
                        + " on a network that you trust, sslMode=trust"
                : reason;
    }

    private static String plain(String message) {
        return CONNECTION_NUMBER.matcher(message).replaceFirst("");
    }

    @Override
    public void close() {
        pool.close();
    }
}
