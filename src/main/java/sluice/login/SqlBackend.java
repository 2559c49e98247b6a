package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.MissingNode;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.auth.Backend;
import sluice.auth.BackendSettings;
import sluice.auth.HashAlgorithm;
import sluice.auth.Login;
import sluice.auth.TlsOptions;
import sluice.setting.Fields;
import sluice.setting.Text;
import sluice.setting.Units;
import sluice.sink.Result;

/** Looks a client's password hash up in MySQL, MariaDB or PostgreSQL. Placeholders become bound parameters. */
final class SqlBackend implements Backend {
    private static final Pattern SERVER = Pattern.compile("(?:\\[[0-9a-fA-F:.]+]|[\\w.-]+)(?::\\d{1,5})?");
    private static final Pattern PARAMETER = Pattern.compile("(['\"]?)\\$\\{[^}]*}\\1");
    /** MySQL's codes for text that a column's character set cannot hold. */
    private static final Set<Integer> INCOMPARABLE_TEXT = Set.of(1267, 3988);

    private record Query(String sql, List<String> parameters, int timeoutSeconds) {}

    private final HikariDataSource pool;
    private final Query query;
    private final HashAlgorithm algorithm;

    private SqlBackend(HikariConfig config, Query query, HashAlgorithm algorithm) {
        this.pool = new HikariDataSource(config);
        this.query = query;
        this.algorithm = algorithm;
    }

    static BackendSettings parse(Fields in, Backends.Entry entry) {
        String kind = in.text("backend");
        boolean postgres = kind.equals("postgresql");
        String server = in.text("server");
        if (!SERVER.matcher(server).matches()) {
            throw in.bad(
                    "server", "must be a host and a port, such as \"127.0.0.1:" + (postgres ? 5432 : 3306) + "\".");
        }
        String database = in.text("database");
        if (!database.matches("[\\p{L}\\w$.-]+")) {
            throw in.bad("database", "must be the name of a database.");
        }
        long timeoutMs = Backends.timeoutMs(in, "query_timeout");
        int timeoutSeconds = (int) ((timeoutMs + 999) / 1000);
        Query query = in.parsed("query", text -> query(new Template(text), timeoutSeconds));
        HashAlgorithm algorithm = HashAlgorithm.parse(in.object("password_hash_algorithm"));
        in.bool("auto_reconnect", true); // it always does

        Properties options =
                postgres ? postgresOptions(in, entry, timeoutSeconds) : mysqlOptions(in, entry, timeoutSeconds);
        options.setProperty("user", in.text("username", postgres ? "postgres" : "root"));
        options.setProperty("password", in.has("password") ? Backends.secret(in, "password") : "");
        String url = "jdbc:" + (postgres ? "postgresql" : "mariadb") + "://" + server + "/" + database;
        int connections = Backends.poolSize(in);
        return new BackendSettings(
                entry.key(),
                kind,
                kind + " " + server + "/" + database,
                database + " " + in.text("query"),
                Template.bindsName(in.text("query")),
                connections,
                entry.written(),
                () -> {
                    HikariConfig config = new HikariConfig();
                    config.setPoolName("sluice-logins");
                    config.setJdbcUrl(url);
                    config.setDataSourceProperties(options);
                    config.setMaximumPoolSize(connections);
                    config.setConnectionTimeout(timeoutMs);
                    config.setValidationTimeout(timeoutMs);
                    config.setInitializationFailTimeout(-1);
                    return new SqlBackend(config, query, algorithm);
                });
    }

    /** People often put a placeholder in quotes. The parameter takes the place of those too. */
    private static Query query(Template template, int timeoutSeconds) {
        String sql = PARAMETER.matcher(template.text()).replaceAll("?");
        List<String> parameters = Template.namesIn(template.text());
        String outsideQuotes = sql.replaceAll("'[^']*'|\"[^\"]*\"", "");
        if (outsideQuotes.chars().filter(c -> c == '?').count() != parameters.size()) {
            throw new IllegalArgumentException(
                    "has a ?, or a placeholder inside longer quoted text. A placeholder is a bound parameter: join it to other text with CONCAT.");
        }
        return new Query(sql, parameters, timeoutSeconds);
    }

    private static Properties mysqlOptions(Fields in, Backends.Entry entry, int timeoutSeconds) {
        Properties options = new Properties();
        options.putAll(Map.of(
                "useServerPrepStmts",
                "true",
                "allowLocalInfile",
                "false",
                "connectTimeout",
                String.valueOf(1000 * timeoutSeconds),
                "socketTimeout",
                String.valueOf(1000 * (timeoutSeconds + 1))));
        TlsOptions tls = tls(in, entry);
        if (!tls.enable()) {
            options.setProperty("allowPublicKeyRetrieval", "true"); // MySQL 8's default login needs it without TLS
            return options;
        }
        options.setProperty("sslMode", tls.verifyPeer() ? "verify-full" : "trust");
        options.setProperty("enabledSslProtocolSuites", String.join(",", tls.protocols()));
        if (tls.cacertfile() != null) {
            options.setProperty("serverSslCert", tls.cacertfile().toString());
        }
        return options;
    }

    private static Properties postgresOptions(Fields in, Backends.Entry entry, int timeoutSeconds) {
        Properties options = new Properties();
        // The server gives each parameter its column's type, be it uuid or inet.
        options.putAll(Map.of(
                "stringtype",
                "unspecified",
                "ApplicationName",
                "sluice",
                "logServerErrorDetail",
                "false",
                "connectTimeout",
                String.valueOf(timeoutSeconds),
                "socketTimeout",
                String.valueOf(timeoutSeconds + 1)));
        if (in.bool("disable_prepared_statements", false)) {
            options.setProperty("prepareThreshold", "0");
        }
        TlsOptions tls = tls(in, entry);
        if (tls.enable()) {
            if (tls.protocols().size() == 1) {
                throw in.bad(
                        "ssl.versions", "cannot be chosen for PostgreSQL. Set ssl_min_protocol_version on its server.");
            }
            options.setProperty("sslmode", tls.verifyPeer() ? "verify-full" : "require");
            if (tls.cacertfile() != null) {
                options.setProperty("sslrootcert", tls.cacertfile().toString());
            } else if (tls.verifyPeer()) {
                options.setProperty("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
            }
        }
        return options;
    }

    private static TlsOptions tls(Fields in, Backends.Entry entry) {
        TlsOptions tls = Backends.tls(in, entry.baseDir()).options();
        if (tls.certfile() != null || tls.serverNameIndication() != null) {
            throw in.bad("ssl", "takes no certfile, keyfile or server_name_indication for a database.");
        }
        return tls;
    }

    @Override
    public Answer ask(Login login) throws IOException {
        List<@Nullable String> values = query.parameters().stream()
                .<@Nullable String>map(name -> Template.value(name, login))
                .toList();
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = prepare(connection, values);
                ResultSet row = statement.executeQuery()) {
            Map<String, Integer> columns = columnsOf(row);
            if (!row.next()) {
                return Answer.IGNORE;
            }
            String hash = row.getString(requireNonNull(columns.get("password_hash")));
            if (hash == null || login.password() == null) {
                return Answer.DENY;
            }
            Integer saltColumn = columns.get("salt");
            Object salt = saltColumn == null ? null : row.getObject(saltColumn);
            Integer superuser = columns.get("is_superuser");
            return new Answer(
                    Result.ALLOW,
                    algorithm.read(
                            hash,
                            salt instanceof byte[] bytes
                                    ? bytes
                                    : Objects.toString(salt, "").getBytes(UTF_8)),
                    superuser != null && Backends.isTrue(row.getObject(superuser)),
                    MissingNode.getInstance(),
                    Units.INFINITE);
        } catch (SQLException e) {
            // A value that its column could not hold is in no row, and the error would quote it.
            if (String.valueOf(e.getSQLState()).startsWith("22") || INCOMPARABLE_TEXT.contains(e.getErrorCode())) {
                return Answer.IGNORE;
            }
            throw new IOException(Text.deepestCause(e), e);
        }
    }

    private PreparedStatement prepare(Connection connection, List<@Nullable String> values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(query.sql());
        statement.setQueryTimeout(query.timeoutSeconds());
        statement.setMaxRows(1);
        for (int i = 0; i < values.size(); i++) {
            statement.setString(i + 1, values.get(i));
        }
        return statement;
    }

    private static Map<String, Integer> columnsOf(ResultSet rows) throws SQLException {
        Map<String, Integer> columns = new LinkedHashMap<>();
        ResultSetMetaData found = rows.getMetaData();
        for (int i = 1; i <= found.getColumnCount(); i++) {
            columns.put(found.getColumnLabel(i).toLowerCase(Locale.ROOT), i);
        }
        if (!columns.containsKey("password_hash")) {
            throw new SQLException("the query gives no column password_hash. Name one with AS password_hash");
        }
        return columns;
    }

    @Override
    public String check() throws IOException {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = prepare(
                        connection, Collections.nCopies(query.parameters().size(), null));
                ResultSet rows = statement.executeQuery()) {
            return "the query gives " + String.join(", ", columnsOf(rows).keySet());
        } catch (SQLException e) {
            throw new IOException(Text.deepestCause(e), e);
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
