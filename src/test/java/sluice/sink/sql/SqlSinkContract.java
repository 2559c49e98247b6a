package sluice.sink.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.servers.Database;
import sluice.servers.PostgreSql;
import sluice.sink.CheckResult;
import sluice.sink.ForEach;
import sluice.sink.Outage;
import sluice.sink.Scene;
import sluice.source.WebhookClient;
import sluice.testing.TestServer;

/** What the sink does on either database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SqlSinkContract {
    private static final String NUMBERED = "table = t, columns { id = id, n = 'payload.n' }";

    Database database;
    private TestServer sluice;

    @TempDir
    Path directory;

    abstract Database startDatabase();

    /** The type of a time without a zone, to the millisecond. */
    abstract String localTime();

    /** The type of a column that numbers rows by itself, up to 32767. */
    abstract String smallCounter();

    abstract String setCounter(int next);

    /** The user "reader", with the usual password, who may only select from t. */
    abstract void createReader();

    abstract String readOnlyForNewSessions(boolean on);

    @BeforeAll
    void start() {
        database = startDatabase();
    }

    @AfterAll
    void stop() {
        database.close();
    }

    @AfterEach
    void clear() {
        if (sluice != null) {
            sluice.close();
            sluice = null;
        }
        database.execute("DROP TABLE IF EXISTS t");
    }

    Scene serve(String sink, String group) {
        sluice = TestServer.start(directory, Scene.config(Scene.sql(database, sink), group));
        return new Scene(sluice.rest());
    }

    private void createNumbered() {
        database.execute("CREATE TABLE t (id CHAR(32) PRIMARY KEY, n INT)");
    }

    @Test
    void eachMessageIsOneRowThoughTheDatabaseRestartsAndSluiceIsKilled() {
        createNumbered();
        Outage.run(directory, Scene.sql(database, NUMBERED), database::stop, database::restart);
        assertThat(database.query("SELECT count(*), count(DISTINCT n) FROM t")).containsExactly("1500|1500");
    }

    @Test
    void valuesAreTypedHoweverDevicesWriteThem() {
        database.execute("CREATE TABLE t (n BIGINT, heat DECIMAL(5,2), ratio DOUBLE PRECISION, ok BOOLEAN, at_time "
                + localTime() + ", on_day DATE, place VARCHAR(40), data JSON)");
        Scene scene = serve(
                "table = t, columns { n = 'payload.n', heat = 'payload.heat', ratio = 'payload.heat', ok = 'payload.ok', at_time = 'payload.ts', on_day = 'payload.ts', place = 'payload.place', data = 'payload.data' }",
                "batch.size = 10");
        String rest = ",'place':'一号车间😀 ?\\u0027);--\\\\','data':{'温度':[1]}}";
        scene.publish(
                "{'n':9007199254740993,'heat':19.4,'ok':true,'ts':'2026-03-01T17:15:00.250Z'" + rest,
                "\uFEFF{'n':'9007199254740993',\r\n'heat':' 19.40','ok':'TRUE','ts':'2026-03-02 01:15:00.250'" + rest,
                "{'n':9007199254740993.0,'heat':1.94e1,'ok':1,'ts':1772385300250" + rest,
                "{'n':'+9007199254740993','heat':'19.4','ok':'1','ts':'1772385300.25'" + rest,
                "{'n':null}");
        scene.awaitDrained();

        assertThat(scene.dead()).isEmpty();
        assertThat(
                        database.query(
                                "SELECT n, heat, ratio, on_day, place, data FROM t WHERE ok AND at_time = '2026-03-02 01:15:00.250'"))
                // MySQL prints JSON with a space after each colon.
                .map(row -> row.replace("\": ", "\":"))
                .hasSize(4)
                .containsOnly("9007199254740993|19.40|19.4|2026-03-02|一号车间😀 ?');--\\|{\"温度\":[1]}");
        assertThat(database.count("t WHERE n IS NULL AND heat IS NULL AND at_time IS NULL AND data IS NULL"))
                .isOne();
    }

    @Test
    void anArrayBecomesRowsTogetherOrNotAtAllAndOnlyOnce() {
        database.execute(
                "CREATE TABLE t (id CHAR(32), i INT, n BIGINT CHECK (n <> 666), site VARCHAR(9), PRIMARY KEY (id, i))");
        Scene scene = serve(
                "table = t, for_each = 'payload.r', columns { id = id, i = index, n = 'item.n', site = 'payload.site' }",
                "batch { size = 20, linger = 100ms }");
        List<String> bad = List.of(
                "{'r':[{'n':1},{'n':666}]}",
                "{'r':[{'n':1},{'n':'ten'}]}",
                "{'r':7}",
                "{}",
                "{'r':[" + "0,".repeat(ForEach.MAX_ITEMS) + "0]}");
        // Three of the largest arrays, so that the batch is written in parts.
        String largest = "{'r':[" + "0,".repeat(ForEach.MAX_ITEMS - 1) + "0]}";
        scene.publish(Stream.concat(
                        bad.stream(),
                        Stream.of("{'site':'a','r':[{'n':9007199254740993},{'n':2},{'n':2}]}", "{'r':[]}"))
                .toArray(String[]::new));
        scene.awaitDrained();
        assertThat(database.query("SELECT i, n, site FROM t ORDER BY i"))
                .containsExactly("0|9007199254740993|a", "1|2|a", "2|2|a");
        Map<String, String> dead = scene.dead();
        assertThat(dead).containsOnlyKeys(bad);
        assertThat(dead.get(bad.get(1))).isEqualTo("item 1: n: \"ten\" is not a number");
        assertThat(dead.get(bad.get(2))).isEqualTo("for_each: \"7\" is not an array");
        assertThat(dead.get(bad.get(4))).contains("the limit is 10000");
        assertThat(scene.total("ignored")).isOne();
        scene.replayAll();
        scene.awaitDrained();
        assertThat(scene.status().at("/totals/duplicates_skipped").asInt()).isOne();
        scene.publish(largest, largest, largest);
        scene.awaitDrained();
        assertThat(database.count("t")).isEqualTo(3 + 3 * ForEach.MAX_ITEMS);
    }

    @Test
    void anUpsertOfItemsKeepsTheLastForEachKey() {
        database.execute("CREATE TABLE t (sensor INT PRIMARY KEY, n INT)");
        Scene scene = serve(
                "table = t, upsert = true, for_each = payload, columns { sensor = 'item[0]', n = 'item[1]' }",
                "batch.size = 2");
        scene.publish("[[1,10],[2,20],[1,11]]", "[[2,21]]");
        scene.awaitDrained();
        assertThat(database.query("SELECT sensor, n FROM t ORDER BY sensor")).containsExactly("1|11", "2|21");
    }

    @Test
    void itemsThatClashOnTheMessagesIdAreNotTakenForDuplicates() {
        createNumbered();
        Scene scene = serve(
                "table = t, for_each = payload, columns { id = id, n = item }", "batch { size = 2, linger = 500ms }");
        scene.publish("[1,2]", "[3]");
        scene.awaitDrained();
        assertThat(scene.dead()).containsOnlyKeys("[1,2]");
        assertThat(database.query("SELECT n FROM t")).containsExactly("3");
    }

    @Test
    void aRefusedRowIsDeadLetteredAloneWithTheCause() {
        database.execute("CREATE TABLE t (n INT CHECK (n <> 666), name VARCHAR(5))");
        Scene scene = serve(
                "table = t, columns { n = 'payload.n', name = 'payload.name' }, required = [n]",
                "batch { size = 100, linger = 500ms }");
        List<String> payloads = new ArrayList<>(Scene.numbers(0, 93));
        List<String> bad = List.of(
                "{'n':1,'name':'much too long'}",
                "{'n':666}",
                "{'n':99999999999}",
                "{'n':1.5}",
                "{'n':'ten'}",
                "not JSON",
                "{'n':1,'name':NaN}");
        IntStream.range(0, bad.size()).forEach(i -> payloads.add(i * 15, bad.get(i)));
        scene.publish(payloads.toArray(String[]::new));
        scene.awaitDrained();

        Map<String, String> dead = scene.dead();
        assertThat(dead).containsOnlyKeys(bad);
        assertThat(dead.get(bad.get(0))).contains("too long");
        assertThat(dead.get(bad.get(1))).containsIgnoringCase("constraint");
        assertThat(dead.get(bad.get(2))).containsIgnoringCase("out of range");
        assertThat(dead.get(bad.get(3))).isEqualTo("n: \"1.5\" is not a whole number");
        assertThat(dead.get(bad.get(4))).isEqualTo("n: \"ten\" is not a number");
        assertThat(dead.get(bad.get(5))).startsWith("n: the payload cannot be read as JSON at line 1, column 1");
        assertThat(dead.get(bad.get(6)))
                .startsWith("name: the payload cannot be read as JSON at line 1, column 15")
                .contains("NaN");
        assertThat(database.query("SELECT count(*), count(DISTINCT n) FROM t")).containsExactly("93|93");
        assertThat(scene.status().get("totals").toString())
                .isEqualTo("{\"written\":93,\"failed\":0,\"rejected\":7,\"duplicates_skipped\":0,\"throttled\":0}");
    }

    @Test
    void emptyTextIsNoNumberAndNoRequiredValueAndAMissingTimeIsNotInvented() {
        database.execute("CREATE TABLE t (device VARCHAR(9), heat INT, note VARCHAR(9), seen TIMESTAMP NOT NULL)");
        Scene scene = serve(
                "table = t, required = [device], columns { device = 'coalesce(payload.d, payload.device)',"
                        + " heat = 'coalesce(payload.t, payload.heat)', note = 'payload.note', seen = 'payload.ts' }",
                "batch.size = 3");
        scene.publish("{'d':'a','note':'','ts':1772385300}", "{'ts':1772385300}", "{'d':'b'}");
        scene.awaitDrained();
        assertThat(database.query("SELECT device, heat, note FROM t")).containsExactly("a|null|");
        assertThat(scene.dead().get("{'ts':1772385300}")).startsWith("device: a value is required");
        assertThat(scene.dead().get("{'d':'b'}")).contains("seen").containsIgnoringCase("null");
    }

    @Test
    void everyDocumentedVariableHasAValueAndTextIsJsonOnlyIfItReadsAsSuch() {
        database.execute("CREATE TABLE t (facts TEXT, data JSON)");
        Scene scene = serve(
                "table = t, columns { data = 'message.payload', facts = 'concat(id, dedupe_id, offset, key, clientid, qos,"
                        + " any_to_str(user_properties), received_at, event_time, queue, topic, attempt)' }",
                "batch.size = 3");
        scene.publish("[WARN] hot", "\uFEFF[1]", "hot");
        scene.awaitDrained();
        assertThat(database.query("SELECT data FROM t WHERE facts LIKE '%Zqq/11'"))
                .containsExactlyInAnyOrder("\"[WARN] hot\"", "[1]", "\"hot\"");
    }

    @Test
    void aZeroInACountingColumnStaysAZero() {
        database.execute("CREATE TABLE t (k " + smallCounter() + " PRIMARY KEY)");
        Scene scene = serve("table = t, columns.k = 'payload.n'", "batch.size = 2");
        scene.publishNumbers(0, 2);
        scene.awaitDrained();
        assertThat(database.query("SELECT k FROM t ORDER BY k")).containsExactly("0", "1");
    }

    @Test
    void aRedeliveryWritesNoSecondRowAndIsCounted() {
        createNumbered();
        Scene scene = serve(NUMBERED, "batch.size = 50");
        scene.publishNumbers(0, 120);
        scene.awaitDrained();
        scene.replayAll();
        scene.publishNumbers(120, 130);
        scene.awaitDrained();

        assertThat(database.count("t")).isEqualTo(130);
        assertThat(scene.status().at("/totals/written").asInt()).isEqualTo(130);
        assertThat(scene.status().at("/totals/duplicates_skipped").asInt()).isEqualTo(120);
    }

    @Test
    void anUpsertKeepsTheLastValueEvenWithinABatch() {
        database.execute("CREATE TABLE t (device VARCHAR(9) PRIMARY KEY, n INT)");
        Scene scene = serve(
                "table = t, columns { device = 'payload.d', n = 'payload.n' }, upsert = true, pool_size = 1",
                "batch.size = 7");
        scene.publish(IntStream.range(0, 30)
                .mapToObj(n -> "{'d':'d" + n % 3 + "','n':" + n + "}")
                .toArray(String[]::new));
        scene.awaitDrained();
        assertThat(database.query("SELECT * FROM t ORDER BY device")).containsExactly("d0|27", "d1|28", "d2|29");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryDoesNotUpsertAnOlderValueOverANewer(boolean restart) {
        database.execute("CREATE TABLE t (device VARCHAR(9) PRIMARY KEY, seen " + localTime()
                + ", n INT, CONSTRAINT odd CHECK (n <> 1))");
        Scene scene = serve("table = t, upsert = true, columns { device = 'payload.d', n = 'payload.n' }", "");
        scene.publish("{'d':'a','n':1}");
        scene.awaitDrained();
        scene.publish("{'d':'a','n':2}");
        scene.awaitDrained();
        database.execute("ALTER TABLE t DROP CONSTRAINT odd");
        if (restart) {
            sluice.restart();
            scene = new Scene(sluice.rest());
        }
        scene.redriveAll();
        scene.awaitDrained();
        assertThat(scene.dead()).isEmpty();
        assertThat(database.query("SELECT n FROM t")).containsExactly("2");
        scene.publish("{'d':'a','n':3}");
        scene.awaitDrained();
        assertThat(database.query("SELECT n FROM t")).containsExactly("3");
    }

    @Test
    void aLateWebhookRequestKeepsItsSideOfTheHourThatRepeats() throws IOException {
        database.execute(
                "CREATE TABLE t (seen " + (database instanceof PostgreSql ? "TIMESTAMPTZ" : "TIMESTAMP") + ")");
        sluice = TestServer.start(
                directory,
                Scene.config(Scene.NAME, Scene.sql(database, "table = t, columns.seen = 'payload.ts'"), "")
                        + "time_zone = Europe/Brussels\n" + WebhookClient.ON);
        String request = """
                {"topic": "q/1", "payload": {"ts": "2025-10-26 02:10:00"}, "publish_received_at": "2025-10-26T%s:10:01Z"}""";
        try (WebhookClient broker = new WebhookClient(sluice.url())) {
            broker.post(request.formatted("00"));
            broker.post(request.formatted("01"));
        }
        new Scene(sluice.rest()).awaitDrained();
        assertThat(database.query("SELECT count(DISTINCT seen) FROM t")).containsExactly("2");
    }

    @Test
    void anUpsertLeavesARowWithALaterTimeUnlessThatCameFromAWrongClock() {
        database.execute("CREATE TABLE t (device VARCHAR(9) PRIMARY KEY, seen " + localTime() + ", n INT)");
        database.execute("INSERT INTO t VALUES ('a', '2999-01-01', 0), ('b', NULL, 0), ('c', '"
                + LocalDateTime.now(ZoneId.of("Asia/Shanghai")).plusHours(1).withNano(0) + "', 0)");
        Scene scene = serve(
                "table = t, upsert = true, columns { device = 'payload.d', n = 'payload.n', seen = event_time }", "");
        scene.publish("{'d':'a','n':1}", "{'d':'b','n':1}", "{'d':'c','n':1}");
        scene.awaitDrained();
        assertThat(database.query("SELECT n FROM t ORDER BY device")).containsExactly("1", "1", "0");
    }

    @Test
    void anUpsertDoesNotOverwriteARowThatClashesOnAnotherKey() {
        database.execute("CREATE TABLE t (device VARCHAR(9) PRIMARY KEY, tag INT UNIQUE, n INT)");
        Scene scene = serve(
                "table = t, upsert = true, columns { device = 'payload.d', tag = 'payload.tag', n = 'payload.n' }",
                "batch.size = 3");
        scene.publish("{'d':'a','tag':1,'n':1}", "{'d':'b','tag':1,'n':2}", "{'d':'c','tag':2,'n':3}");
        scene.awaitDrained();
        assertThat(database.query("SELECT * FROM t ORDER BY device")).containsExactly("a|1|1", "c|2|3");
        assertThat(scene.dead().get("{'d':'b','tag':1,'n':2}")).containsIgnoringCase("duplicate");
    }

    @ParameterizedTest
    @ValueSource(strings = {"id = id", "tries = attempt"})
    void onlyARedeliveryIsADuplicateWhateverKeyItClashesOn(String column) {
        database.execute(
                "CREATE TABLE t (id CHAR(32) UNIQUE, tries INT, seq INT UNIQUE, heat DECIMAL(4,1), ratio FLOAT4, note VARCHAR(9), data JSON, seen TIMESTAMP(0) NULL)");
        Scene scene = serve(
                "table = t, columns { " + column
                        + ", seq = 'payload.seq', heat = 'payload.t', ratio = 'payload.t', note = 'payload.note', data = 'payload.data', seen = 'payload.ts' }",
                "batch.size = 4");
        String first = "{'seq':1,'t':19.44,'note':'a','data':{'b':1,'a':2},'ts':1772385300750}";
        List<String> different = List.of(first.replace("19.44", "20"), first.replace("'a',", "'A',"));
        scene.publish(first, different.get(0), "{'seq':2}", different.get(1));
        scene.awaitDrained();
        scene.replayAll();
        scene.awaitDrained();

        assertThat(database.query("SELECT seq, heat, note FROM t ORDER BY seq"))
                .containsExactly("1|19.4|a", "2|null|null");
        assertThat(scene.dead())
                .containsOnlyKeys(different)
                .allSatisfy((payload, reason) ->
                        assertThat(reason).containsIgnoringCase("duplicate").contains("seq"));
        assertThat(scene.status().at("/totals/duplicates_skipped").asInt()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"payload.n", "coalesce(payload.n, payload.m)"})
    void aPayloadWithoutFieldsIsNotARowOfNulls(String expression) {
        createNumbered();
        Scene scene = serve("table = t, columns { id = id, n = '" + expression + "' }", "");
        scene.publish("[1,2]", "1,2", "21.5", "null", "");
        scene.rest().post("/publish", "{'topic':'q/1','payload':'//4A','payload_encoding':'base64'}");
        scene.awaitDrained();
        assertThat(database.count("t")).isZero();
        assertThat(scene.dead().values()).hasSize(5).allMatch(reason -> reason.startsWith("n: the payload "));
        assertThat(scene.total("ignored")).isOne();
    }

    @Test
    void aConstraintThatEveryRowBreaksIsAnOutage() {
        database.execute("CREATE TABLE t (id CHAR(32), n INT, CONSTRAINT negative CHECK (n < 0))");
        Scene scene = serve(NUMBERED, "batch.size = 50");
        scene.publishNumbers(0, 100);
        scene.awaitState("down");
        database.execute("ALTER TABLE t DROP CONSTRAINT negative");
        scene.awaitDrained();
        assertThat(database.count("t")).isEqualTo(100);
    }

    @Test
    void connectionsThatAFailoverLeftReadOnlyAreReplaced() throws SQLException {
        createNumbered();
        Scene scene;
        try (Connection writable = database.connect();
                Statement statement = writable.createStatement()) {
            statement.execute(readOnlyForNewSessions(true));
            try {
                scene = serve(NUMBERED + ", pool_size = 1", "");
                scene.publishNumbers(0, 3);
                scene.awaitFailure();
            } finally {
                statement.execute(readOnlyForNewSessions(false));
            }
        }
        scene.awaitDrained();
        assertThat(database.count("t")).isEqualTo(3);
    }

    @Test
    void aMissingTableIsAnOutageThatSpendsNoAttempts() {
        Scene scene = serve(NUMBERED, "batch.size = 50, retry.max_attempts = 2");
        scene.awaitState("down");
        scene.publishNumbers(0, 100);
        Scene.eventually().until(() -> scene.status().at("/totals/failed").asInt() > 102);
        assertThat(scene.status().get("last_error").asText()).containsPattern("does(n't| not) exist");

        createNumbered();
        scene.awaitDrained();
        assertThat(database.count("t")).isEqualTo(100);
    }

    @Test
    void aMandatoryColumnIsAnOutageIfUnmappedAndARefusalIfTheMessageLacksIt() {
        database.execute("CREATE TABLE t (n INT NOT NULL, forgotten INT NOT NULL)");
        Scene scene = serve("table = t, columns.n = 'payload.n'", "");
        scene.publishNumbers(0, 1);
        scene.awaitFailure();
        assertThat(scene.status().get("last_error").asText()).contains("forgotten");

        database.execute("ALTER TABLE t ALTER COLUMN forgotten SET DEFAULT 0");
        scene.publish("{}");
        scene.awaitDrained();
        assertThat(database.query("SELECT * FROM t")).containsExactly("0|0");
        assertThat(scene.dead()).containsOnlyKeys("{}");
    }

    @Test
    void usedUpIdsAreAnOutage() {
        database.execute("CREATE TABLE t (k " + smallCounter() + " PRIMARY KEY, id CHAR(32) UNIQUE, n INT)");
        database.execute(setCounter(Short.MAX_VALUE));
        database.execute("INSERT INTO t (n) VALUES (-1)");
        Scene scene = serve(NUMBERED, "");
        scene.publishNumbers(0, 1);
        scene.awaitFailure();

        database.execute("TRUNCATE TABLE t");
        database.execute(setCounter(1));
        scene.awaitDrained();
        assertThat(database.query("SELECT n FROM t")).containsExactly("0");
    }

    @Test
    void aBatchTooLargeForOneStatementIsWrittenWhole() {
        database.execute("CREATE TABLE t (body TEXT)");
        Scene scene = serve("table = t, columns { body = 'message.payload' }", "batch { size = 30, linger = 1m }");
        IntStream.range(0, 30).forEach(n -> scene.publish("x".repeat(50_000)));
        scene.awaitDrained();
        assertThat(database.query("SELECT count(*), sum(length(body)) FROM t")).containsExactly("30|1500000");
    }

    @Test
    void aLockedTableTimesOutAndIsRetried() throws SQLException {
        createNumbered();
        Scene scene = serve(NUMBERED + ", timeout = 300ms", "");
        scene.awaitState("up");
        try (Connection locker = database.connect();
                Statement statement = locker.createStatement()) {
            locker.setAutoCommit(false);
            statement.execute(database instanceof PostgreSql ? "LOCK TABLE t" : "LOCK TABLES t WRITE");
            scene.publishNumbers(0, 1);
            scene.awaitState("down");
            assertThat(scene.status().get("last_error").asText()).contains("timed out");
        }
        scene.awaitDrained();
        assertThat(database.count("t")).isOne();
    }

    @Test
    void theCheckNamesWhatIsMissing() {
        database.execute(
                "CREATE TABLE t (k SERIAL, id CHAR(32), n INT, m INT NOT NULL, s INT NOT NULL DEFAULT 0, UNIQUE (n, m))");
        assertThat(check("columns { n = offset, m = offset }"))
                .matches(CheckResult::ok)
                .matches(found -> found.detail().endsWith("unique key (n, m)"));
        assertThat(check("columns { id = id, n = offset }").detail())
                .contains("warning: no unique key", "unless a trigger fills (m)");
        assertThat(check("columns { id = id }, upsert = true"))
                .matches(found -> !found.ok() && found.detail().contains("upsert needs a unique key"));
        assertThat(check("columns { heat = offset }"))
                .matches(found -> !found.ok() && found.detail().contains("heat"));
        assertThat(check("columns { n = offset }, password = wrong-one, connect_timeout = 2s")
                        .detail())
                .containsPattern("Access denied|authentication failed")
                .doesNotContain("wrong-one");
    }

    @Test
    void theCheckTriesTheRightToInsert() {
        createNumbered();
        createReader();
        assertThat(check("columns { id = id }, username = reader"))
                .matches(found -> !found.ok()
                        && found.detail().contains("denied")
                        && !found.detail().contains("SELECT"));
    }

    CheckResult check(String more) {
        return Scene.check(Scene.sql(database, "table = t, " + more));
    }
}
