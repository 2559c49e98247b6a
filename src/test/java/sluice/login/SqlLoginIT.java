package sluice.login;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.auth.Authenticator.Verdict.ACCEPTED;
import static sluice.auth.Authenticator.Verdict.BAD_CREDENTIALS;
import static sluice.auth.Authenticator.Verdict.UNAVAILABLE;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.servers.Database;
import sluice.servers.MariaDb;
import sluice.servers.PostgreSql;

class SqlLoginIT extends LoginScenario {
    /** The SHA-256 of "publicNaCl". */
    private static final String HASH = "8c0b6ecb8fff9b2cdebc66c9c71e92cc06ffa9aa262d6fa6d90d490c541cef26";

    @ParameterizedTest
    @CsvSource({"mysql, iot", "postgresql, postgres"})
    void devicesLogInFromATableAndAreToldWhenItIsAway(String backend, String name) throws IOException {
        try (Database database = backend.equals("mysql") ? MariaDb.start() : PostgreSql.start()) {
            database.execute(
                    "CREATE TABLE mqtt_user (username VARCHAR(100), password_hash VARCHAR(100), salt VARCHAR(35), is_superuser BOOLEAN)");
            database.execute(("INSERT INTO mqtt_user VALUES ('ann', 'H', 'NaCl', false), ('root', 'H', 'NaCl', true),"
                            + " ('locked', NULL, NULL, false), ('odd', 'hunter2', NULL, NULL), ('slow', '$2b$04$abcdefghijklmnopqrstuuaNoRgelGRsJ2Tm9Zn/HHRlHib6lnzBu', NULL, NULL)")
                    .replace("'H'", "'" + HASH + "'"));
            String config = """
                    auth { no_match = deny, acl = [{permission = allow, topic = "u/${username}"}] }
                    authentication = [{mechanism = password_based, backend = %s, server = "%s", database = %s, username = %s, password = %s
                      query = "SELECT password_hash, salt, is_superuser FROM mqtt_user WHERE username = '${username}' LIMIT 1"
                      password_hash_algorithm {name = sha256, salt_position = suffix}
                    }]""".formatted(backend, database.address(), name, Database.USER, Database.PASSWORD);
            use(config);
            assertThat(Stream.of("u/ann", "u/root").filter(rights("ann", "public")::mayPublish))
                    .containsExactly("u/ann");
            assertThat(rights("root", "public").mayPublish("u/ann")).isTrue();
            assertThat(login("ann", "wrong")).isEqualTo(BAD_CREDENTIALS);
            assertThat(List.of("locked", "odd", "nobody", "x' OR '1'='1", "x\\' OR 1=1 -- ", "🔥"))
                    .allMatch(user -> login(user, "public") == BAD_CREDENTIALS);
            assertThat(status().error()).isNull();

            assertThat(check(settings(config))).isEqualTo("the query gives password_hash, salt, is_superuser");
            assertThatThrownBy(() -> check(settings(config.replace("SELECT password_hash,", "SELECT"))))
                    .hasMessageContaining("no column password_hash");
            String impatient = config.replace("query =", "query_timeout = 500ms, query =");
            assertThatThrownBy(() -> check(settings(impatient.replace("query =", "ssl.enable = true, query ="))))
                    .hasMessageMatching("(?i).*ssl.*");

            use(config.replace("sha256, salt_position = suffix", "bcrypt"));
            assertThat(login("slow", "public")).isEqualTo(ACCEPTED);
            database.execute("DELETE FROM mqtt_user WHERE username = 'slow'");
            assertThat(login("slow", "public")).isEqualTo(BAD_CREDENTIALS);

            use(impatient);
            database.stop();
            assertThat(login("ann", "public")).isEqualTo(UNAVAILABLE);
            assertThat(status().error()).contains("refused").doesNotContain(Database.PASSWORD);
            database.restart();
            await().atMost(Duration.ofSeconds(60)).until(() -> login("ann", "public") == ACCEPTED);
        }
    }
}
