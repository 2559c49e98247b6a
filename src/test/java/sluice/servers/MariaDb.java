package sluice.servers;

import java.util.List;
import java.util.stream.Stream;

/** Its database is iot. Its own SQL mode is lax and its zone is not UTC, as on many servers in the field. */
public final class MariaDb extends Database {
    private final List<String> options = List.of(
            "--no-defaults",
            "--datadir=" + directory.resolve("data"),
            // A server that starts deletes the temporary tables in this folder, which crashes any other that shares it.
            "--tmpdir=" + directory,
            "--user=" + System.getProperty("user.name"),
            "--innodb-log-file-size=16M");
    private final String setup = write("setup.sql", """
            CREATE DATABASE IF NOT EXISTS iot CHARACTER SET utf8mb4;
            GRANT ALL ON *.* TO '%s'@'%s' IDENTIFIED BY '%s' WITH GRANT OPTION;
            """.formatted(USER, HOST, PASSWORD));

    private MariaDb() {}

    public static MariaDb start() {
        MariaDb server = new MariaDb();
        server.run(server.withOptions("mariadb-install-db", "--skip-test-db", "--skip-name-resolve"));
        server.restart();
        return server;
    }

    @Override
    public String url() {
        return "jdbc:mariadb://" + address() + "/iot";
    }

    @Override
    List<String> command() {
        return withOptions(
                "mariadbd",
                "--bind-address=" + HOST,
                "--port=" + port(),
                "--socket=" + directory.resolve("socket"),
                "--skip-name-resolve",
                "--sql-mode=",
                "--init-file=" + setup);
    }

    private List<String> withOptions(String name, String... more) {
        return Stream.of(List.of("env", "TZ=America/New_York", program(name)), options, List.of(more))
                .flatMap(List::stream)
                .toList();
    }
}
