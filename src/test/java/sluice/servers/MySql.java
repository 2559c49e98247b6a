package sluice.servers;

import java.util.List;
import java.util.stream.Stream;

/** MySQL with its default authentication, reached over TLS. Its database is iot, and it runs in New York's zone. */
public final class MySql extends Database {
    private final List<String> options = List.of(
            "env",
            "TZ=America/New_York",
            System.getenv("MYSQLD"),
            "--no-defaults",
            "--datadir=" + directory.resolve("data"),
            "--tmpdir=" + directory,
            "--user=" + System.getProperty("user.name"));
    private final String setup = write("setup.sql", """
            CREATE DATABASE IF NOT EXISTS iot;
            CREATE USER IF NOT EXISTS '%1$s'@'%2$s' IDENTIFIED BY '%3$s';
            GRANT ALL ON *.* TO '%1$s'@'%2$s' WITH GRANT OPTION;
            """.formatted(USER, HOST, PASSWORD));

    private MySql() {}

    public static MySql start() {
        MySql server = new MySql();
        server.run(server.withOptions("--initialize-insecure"));
        server.restart();
        return server;
    }

    /** MySQL makes its own authority, whose certificate for the server names no host. */
    @Override
    public String url() {
        return plainUrl() + "?sslMode=verify-ca&serverSslCert=" + directory.resolve("data/ca.pem");
    }

    public String plainUrl() {
        return "jdbc:mariadb://" + address() + "/iot";
    }

    @Override
    List<String> command() {
        return withOptions(
                "--bind-address=" + HOST,
                "--port=" + port(),
                "--socket=" + directory.resolve("socket"),
                "--mysqlx=OFF",
                "--skip-name-resolve",
                "--init-file=" + setup);
    }

    private List<String> withOptions(String... more) {
        return Stream.concat(options.stream(), Stream.of(more)).toList();
    }
}
