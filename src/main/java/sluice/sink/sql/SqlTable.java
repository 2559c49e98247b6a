package sluice.sink.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.StoredMessage;
import sluice.sink.BadMessage;
import sluice.sink.Mapping;
import sluice.sink.Verdict;

/** The table as the database described it, and the statements that fill it. Immutable. */
final class SqlTable {
    private final SqlDestination settings;
    private final String table;
    private final List<String> names;
    private final List<ColumnType> types = new ArrayList<>();

    /** MariaDB's TIMESTAMP NOT NULL columns, which take a NULL for the present time, even in strict mode. */
    private final BitSet nowIfNull = new BitSet();

    /** The first unique key that the sink fills wholly; empty if there is none. */
    private final List<String> key;

    /** The columns that need a value and get none from the sink. */
    private final List<String> unfilled;

    private final @Nullable AutoIncrement counter;

    private final @Nullable MySqlColumns mySqlColumns;
    private final long maxStatementBytes;

    /** For an upsert, the column whose time tells the newer of two rows; -1 if there is none. */
    private final int timeColumn;

    private final RowStatement insert;
    private final RowStatement upsertAlways;

    /** Counts the rows that {@link #insert} did not leave in the table as they should be; null if it always does. */
    private final @Nullable RowStatement countWrong;

    /** @throws SQLException with the database's words, if the table or a column is missing */
    SqlTable(Connection connection, SqlDestination settings) throws SQLException {
        this.settings = settings;
        Dialect dialect = settings.dialect();
        names = settings.columns().stream().map(Mapping::name).toList();
        table = Stream.of(settings.table().split("\\.", -1)).map(dialect::quote).collect(Collectors.joining("."));
        try (Statement statement = connection.createStatement();
                ResultSet none =
                        statement.executeQuery("SELECT " + dialect.list(names) + " FROM " + table + " WHERE 1 = 0")) {
            ResultSetMetaData columns = none.getMetaData();
            for (int i = 1; i <= names.size(); i++) {
                types.add(ColumnType.of(dialect, columns.getColumnType(i), columns.getColumnTypeName(i)));
                nowIfNull.set(
                        i - 1,
                        types.get(i - 1) == ColumnType.UTC_DATE_TIME
                                && columns.isNullable(i) == ResultSetMetaData.columnNoNulls);
            }
        }
        List<List<String>> keys = dialect.uniqueKeys(connection, table).stream()
                .filter(parts -> parts.stream().allMatch(this::fills))
                .toList();
        key = keys.isEmpty() ? List.of() : keys.get(0);
        unfilled = dialect.mandatoryColumns(connection, table).stream()
                .filter(column -> !fills(column))
                .toList();
        AutoIncrement found = dialect == Dialect.MARIADB ? AutoIncrement.find(connection, table) : null;
        counter = found == null || fills(found.column()) ? null : found;
        if (settings.upsert() && key.isEmpty()) {
            throw new SQLException("upsert needs a unique key among the sink's columns, and " + table + " has none");
        }
        if (dialect == Dialect.MARIADB) {
            Dialect.requireTransactions(connection, settings.table());
        }
        mySqlColumns = dialect == Dialect.MARIADB ? new MySqlColumns(connection, table) : null;
        maxStatementBytes = dialect.maxStatementBytes(connection);
        timeColumn = settings.upsert() ? findTimeColumn() : -1;
        Clashes clashes = new Clashes(dialect, table, names, keys);
        insert = new RowStatement(
                "INSERT INTO " + table + " (" + dialect.list(names) + ")",
                types.stream().map(dialect::placeholder).collect(Collectors.joining(",", "(", ")")),
                settings.upsert() ? clashes.upsert(timeColumn < 0 ? null : names.get(timeColumn)) : clashes.skip());
        upsertAlways = settings.upsert() ? insert.withTail(clashes.upsert(null)) : insert;
        countWrong = settings.upsert()
                ? clashes.countMisplaced(insert)
                : clashes.countDifferent(connection, insert, identity());
    }

    private int findTimeColumn() {
        return Stream.of("event_time", "received_at")
                .flatMap(variable -> IntStream.range(0, names.size())
                        .filter(i -> takes(i, variable))
                        .boxed())
                .filter(i -> types.get(i).isTimeStamp())
                .findFirst()
                .orElse(-1);
    }

    private boolean takes(int column, String variable) {
        return settings.columns().get(column).expression().toString().strip().equals(variable);
    }

    /** The columns in which a row equals only a redelivery of itself: the message's id, or else all that do not change. A message's items share its id, so only a column that is their index tells them apart. */
    private List<String> identity() {
        List<Mapping> stable = settings.columns().stream()
                .filter(column -> !column.expression().variables().contains("attempt"))
                .toList();
        List<String> ids = stable.stream()
                .filter(column -> column.expression().variables().contains("id"))
                .map(Mapping::name)
                .toList();
        List<String> indexes = IntStream.range(0, names.size())
                .filter(i -> takes(i, "index"))
                .mapToObj(names::get)
                .toList();
        if (!ids.isEmpty() && (!settings.forEach().isOn() || !indexes.isEmpty())) {
            return Stream.concat(ids.stream(), indexes.stream()).toList();
        }
        return stable.isEmpty() ? names : stable.stream().map(Mapping::name).toList();
    }

    private boolean fills(String column) {
        return names.stream().anyMatch(name -> settings.dialect().sameColumn(name, column));
    }

    /** What an operator should know before messages flow. */
    String review(Connection connection) throws SQLException {
        requireIdsLeft(connection);
        insertNothing(connection);
        String found = "the table and its " + names.size() + " columns exist"
                + (key.isEmpty()
                        ? "; warning: no unique key is among them, so a redelivery writes a second row. "
                                + (settings.forEach().isOn()
                                        ? "Add a unique key over columns that take \"id\" and \"index\""
                                        : "Add a unique column that takes \"id\"")
                        : ", with the unique key (" + String.join(", ", key) + ")");
        return unfilled.isEmpty()
                ? found
                : found + "; warning: every row will fail unless a trigger fills (" + String.join(", ", unfilled)
                        + "). Add them to columns, or give them defaults";
    }

    /** Fails as a real insert would on a missing right or a read-only server. */
    void insertNothing(Connection connection) throws SQLException {
        // MySQL refuses even no rows if a mandatory column is left out, although a trigger may fill it.
        if (unfilled.isEmpty()) {
            String nulls = String.join(",", Collections.nCopies(names.size(), "NULL"));
            try (Statement statement = connection.createStatement()) {
                statement.execute(insert.head() + " SELECT " + nulls + " LIMIT 0" + insert.tail());
            }
            connection.rollback();
        }
    }

    Row convert(List<@Nullable JsonNode> values, StoredMessage message) throws BadMessage {
        long receivedAtMs = message.receivedAtMs();
        long publishedAtMs = message.message().publishedAtMs(receivedAtMs);
        List<@Nullable Object> row = new ArrayList<>(values.size());
        for (int i = 0; i < values.size(); i++) {
            JsonNode value = values.get(i);
            row.add(
                    value == null
                            ? null
                            : types.get(i).convert(settings.columns().get(i), value, settings.zone(), publishedAtMs));
            if (row.get(i) == null && nowIfNull.get(i)) {
                throw settings.columns().get(i).bad("the column is NOT NULL, and the message has no time for it");
            }
            Object converted = row.get(i);
            if (mySqlColumns != null && converted != null) {
                mySqlColumns.check(settings.columns().get(i), converted);
            }
        }
        boolean byArrival = timeColumn >= 0 && takes(timeColumn, "received_at");
        Row result = new Row(row, new Row.Version(byArrival ? receivedAtMs : message.eventTimeMs(), message.offset()));
        if (insert.bytesWith(result) > maxStatementBytes) {
            throw new BadMessage("the row is larger than the database's max_allowed_packet");
        }
        return result;
    }

    /** A digest of the row's values in the first unique key. A key with a NULL in it equals no other. */
    UUID keyOf(Row row) {
        StringBuilder parts = new StringBuilder();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            if (key.stream().anyMatch(part -> settings.dialect().sameColumn(part, name))) {
                Object value = row.values().get(i);
                if (value == null) {
                    return UUID.randomUUID();
                }
                String text = value instanceof byte[] bytes
                        ? Arrays.toString(bytes)
                        : String.valueOf(value instanceof BigDecimal number ? number.stripTrailingZeros() : value);
                parts.append(text.length()).append(':').append(text);
            }
        }
        return UUID.nameUUIDFromBytes(parts.toString().getBytes(UTF_8));
    }

    Verdict.Fault fault(SQLException error) {
        return SqlErrors.fault(error, unfilled);
    }

    private void requireIdsLeft(Connection connection) throws SQLException {
        if (counter != null) {
            counter.requireIdsLeft(connection);
        }
    }

    /** Returns how many rows were there already. The caller commits. */
    int insert(Connection connection, List<Row> rows) throws SQLException {
        prepareSession(connection);
        int skipped = rows.size() - insert.run(connection, rows, maxStatementBytes);
        if (skipped <= 0) {
            return 0;
        }
        requireIdsLeft(connection);
        if (!anyWrong(connection, rows)) {
            return skipped;
        }
        // A row clashed with a different one. A plain insert fails on it with the database's words, which name the key.
        connection.rollback();
        insert.withTail("").run(connection, rows, maxStatementBytes);
        return 0;
    }

    /** Writes the rows in their order. The caller commits. */
    void upsert(Connection connection, List<Row> rows) throws SQLException {
        prepareSession(connection);
        RowStatement statement = rows.stream().anyMatch(this::isInRepeatedHour) ? upsertAlways : insert;
        Set<UUID> keys = new HashSet<>();
        int from = 0;
        for (int to = 0; to < rows.size(); to++) {
            // One PostgreSQL statement cannot update a row twice.
            if (settings.dialect() == Dialect.POSTGRESQL && !keys.add(keyOf(rows.get(to)))) {
                statement.run(connection, rows.subList(from, to), maxStatementBytes);
                from = to;
                keys.retainAll(Set.of(keyOf(rows.get(to))));
            }
        }
        statement.run(connection, rows.subList(from, rows.size()), maxStatementBytes);
        requireIdsLeft(connection);
        if (anyWrong(connection, rows)) {
            throw new SQLException(
                    "Duplicate entry for a unique key other than (" + String.join(", ", key) + ")", "23000");
        }
    }

    /** In a column without a zone, a time just after clocks go back looks older than the one before it. */
    private boolean isInRepeatedHour(Row row) {
        if (timeColumn < 0 || types.get(timeColumn) != ColumnType.LOCAL_DATE_TIME) {
            return false;
        }
        ZonedDateTime time = Instant.ofEpochMilli(row.version().timeMs()).atZone(settings.zone());
        return !time.equals(time.withEarlierOffsetAtOverlap());
    }

    private void prepareSession(Connection connection) throws SQLException {
        if (types.contains(ColumnType.UTC_DATE_TIME)) {
            Dialect.fixSessionOffset(connection);
        }
    }

    private boolean anyWrong(Connection connection, List<Row> rows) throws SQLException {
        if (countWrong == null) {
            return false;
        }
        Savepoint before = connection.setSavepoint();
        int wrong = countWrong.run(connection, rows, maxStatementBytes);
        connection.rollback(before);
        return wrong > 0;
    }
}
