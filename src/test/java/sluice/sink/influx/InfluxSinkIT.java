package sluice.sink.influx;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.InfluxDb;
import sluice.sink.MockService;
import sluice.sink.Outage;
import sluice.sink.Scene;
import sluice.testing.TestServer;

class InfluxSinkIT {
    @TempDir
    Path directory;

    private static String sink(InfluxDb influx, String more) {
        return "type = influxdb, database = iot, url = '" + influx.url() + "', " + more;
    }

    @Test
    void eachMessageIsOnePointThoughInfluxDbRestartsAndSluiceIsKilled() {
        try (InfluxDb influx = InfluxDb.start()) {
            Outage.run(
                    directory, sink(influx, "measurement = m, fields.n = 'payload.n'"), influx::stop, influx::restart);
            assertThat(influx.query("SELECT n FROM m").valueStream().map(row -> "{\"n\":" + row.get(1) + "}"))
                    .containsExactlyInAnyOrderElementsOf(Outage.PAYLOADS);
        }
    }

    @Test
    void textIsEscapedAndABadPointIsDeadLetteredAlone() {
        String mapping =
                "measurement = 'my room,1', tags { 'the place' = 'payload.place' }, integer_fields = [n], string_fields = [note], boolean_fields = [ok],"
                        + " fields { heat = 'payload.heat', n = 'payload.n', note = 'payload.note', ok = 'payload.ok' }";
        try (InfluxDb influx = InfluxDb.start();
                TestServer sluice = TestServer.start(
                        directory,
                        Scene.config(sink(influx, mapping), "batch.size = 10")
                                + "queues.q.time_expression = \"payload.ts\"")) {
            Scene scene = new Scene(sluice.rest());
            scene.publish(
                    "{'ts':1700000000,'place':'车间 a,b=c\\\\d','heat':19,'n':'7','note':'say \\'hi\\', x=1\\\\','ok':true}");
            scene.awaitDrained();
            scene.publish(
                    "{'ts':1700000001,'heat':'1.95e1','note':'007'}",
                    "{'heat':'warm'}",
                    "{'heat':1e999}",
                    "{'place':'a\\nm x=1','n':1}",
                    "{'n':1.5}",
                    "{'ts':1700000002,'heat':1e30,'n':''}");
            scene.awaitDrained();

            assertThat(influx.query("SELECT * FROM \"my room,1\"")
                            .valueStream()
                            .map(row -> row.toString().replace('"', '\'').replaceFirst("\\d{6},", ",")))
                    .containsExactly(
                            "[1700000000000,19,7,'say \\'hi\\', x=1\\\\',true,'车间 a,b=c\\\\d']",
                            "[1700000001000,19.5,null,'007',null,null]",
                            "[1700000002000,1.0E30,null,null,null,null]");
            assertThat(scene.dead()).hasSize(4);
            assertThat(scene.dead().get("{'heat':'warm'}")).isEqualTo("heat: \"warm\" is not a number");
            assertThat(scene.dead().get("{'heat':1e999}"))
                    .startsWith("HTTP 400")
                    .contains("unable to parse");
            assertThat(Scene.check(sink(influx, mapping + ", database = nosuch")))
                    .matches(found -> !found.ok() && found.detail().contains("database not found"));
        }
    }

    @Test
    void differentReadingsWithOneTimeAreBothKeptAndAResendIsNot() {
        try (InfluxDb influx = InfluxDb.start();
                TestServer sluice = TestServer.start(
                        directory,
                        Scene.config(sink(influx, "measurement = m, fields.n = 'payload.n'"), "")
                                + "queues.q.time_expression = \"payload.ts\"")) {
            Scene scene = new Scene(sluice.rest());
            scene.publish("{'ts':1700000000,'n':1}", "{'ts':1700000000,'n':2}", "{'ts':1700000000,'n':1}");
            scene.awaitDrained();
            assertThat(influx.query("SELECT n FROM m")
                            .valueStream()
                            .map(row -> row.get(1).asInt()))
                    .containsExactlyInAnyOrder(1, 2);
        }
    }

    /** The parts have the same offsets at about the same time. */
    @Test
    void readingsFromDifferentPartitionsDoNotReplaceEachOther() {
        try (InfluxDb influx = InfluxDb.start();
                TestServer sluice = TestServer.start(
                        directory,
                        Scene.config(sink(influx, "measurement = m, fields.n = 'payload.n'"), "batch.size = 100")
                                + "storage.shards = 4, queues.q { partitions = 4, key_expression = payload.n }")) {
            Scene scene = new Scene(sluice.rest());
            scene.publishNumbers(0, 400);
            scene.awaitDrained();
            assertThat(influx.query("SELECT n FROM m")).hasSize(400);
        }
    }

    @Test
    void eachItemIsAPointOfItsOwnAndABadItemKeepsOutItsMessage() {
        try (InfluxDb influx = InfluxDb.start()) {
            try (TestServer sluice = TestServer.start(
                    directory,
                    Scene.config(
                            sink(influx, "measurement = m, for_each = payload, fields.n = item"), "batch.size = 10"))) {
                Scene scene = new Scene(sluice.rest());
                scene.publish("[1,1,2]", "[3,4]", "[5,'warm']");
                scene.awaitDrained();
                scene.replayAll();
                scene.awaitDrained();
                assertThat(influx.query("SELECT n FROM m")
                                .valueStream()
                                .map(row -> row.get(1).asInt()))
                        .containsExactlyInAnyOrder(1, 1, 2, 3, 4);
                assertThat(scene.dead()).containsOnlyKeys("[5,'warm']");
            }
            try (TestServer sluice = TestServer.start(
                    directory,
                    Scene.config(
                            sink(
                                    influx,
                                    "measurement = timed, for_each = payload, time_expression = 'item[0]', fields.n = 'item[1]'"),
                            ""))) {
                Scene scene = new Scene(sluice.rest());
                scene.publish("[[1700000000,1],[1700000060,2]]", "[[1700000060,2]]");
                scene.awaitDrained();
                assertThat(influx.query("SELECT n FROM timed")
                                .valueStream()
                                .map(row -> row.get(0).asLong() / 1_000_000_000))
                        .containsExactly(1700000000L, 1700000060L);
            }
        }
    }

    @Test
    void aBucketIsWrittenThroughTheSecondVersionsRoute() {
        try (MockService service = new MockService();
                TestServer sluice = TestServer.start(
                        directory,
                        Scene.config(
                                "type = influxdb, url = '" + service.url()
                                        + "/', bucket = 'a&b', org = acme, token = abc, measurement = m, fields.n = 'payload.n'",
                                ""))) {
            Scene scene = new Scene(sluice.rest());
            scene.publishNumbers(0, 1);
            scene.awaitDrained();
            assertThat(service.requests).anySatisfy(request -> {
                assertThat(request.body()).matches("m n=0 \\d{19}\n");
                assertThat(request.uri()).isEqualTo("/api/v2/write?bucket=a%26b&org=acme");
                assertThat(request.headers().getFirst("Authorization")).isEqualTo("Token abc");
            });
        }
    }
}
