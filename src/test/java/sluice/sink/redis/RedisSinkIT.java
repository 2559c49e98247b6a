package sluice.sink.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.resps.StreamEntry;
import sluice.servers.Redis;
import sluice.servers.Switch;
import sluice.sink.Outage;
import sluice.sink.Scene;
import sluice.testing.TestServer;

class RedisSinkIT {
    private final Redis redis = Redis.start();
    private final String sink =
            "type = redis_stream, stream = s, url = '" + redis.url() + "', password = " + Redis.PASSWORD;

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        redis.close();
    }

    private List<Map<String, String>> entries() {
        return redis.ask(client -> client.xrange("s", "-", "+")).stream()
                .map(StreamEntry::getFields)
                .toList();
    }

    @Test
    void nothingIsLostWhenRedisAndThenSluiceAreKilled() {
        Outage.run(directory, sink, redis::kill, redis::restart);
        assertThat(entries().stream().map(entry -> entry.get("payload")).collect(Collectors.toSet()))
                .isEqualTo(Set.copyOf(Outage.PAYLOADS));
        assertThat(entries().get(0)).containsKeys("id", "event_time").containsEntry("topic", "q/1");
    }

    @Test
    void aFailoverThatLeavesConnectionsOnAReplicaIsFollowed() throws IOException {
        try (Redis successor = Redis.start();
                Switch balancer = new Switch(redis.port());
                TestServer sluice = TestServer.start(
                        directory, Scene.config(sink.replace(redis.address(), balancer.address()), ""))) {
            Scene scene = new Scene(sluice.rest());
            assertThat(Scene.check(sink).detail()).isEqualTo("the stream holds 0 entries");
            assertThat(redis.<Long>ask(Jedis::dbSize)).isZero();
            scene.publishNumbers(0, 20);
            scene.awaitDrained();
            redis.ask(client -> client.replicaof("127.0.0.1", successor.port()));
            assertThat(Scene.check(sink))
                    .matches(found -> !found.ok() && found.detail().startsWith("READONLY"));
            balancer.leadTo(successor.port());
            scene.publishNumbers(0, 30);
            scene.awaitDrained();
            assertThat(successor.<Long>ask(client -> client.xlen("s"))).isEqualTo(30);
        }
    }

    @Test
    void aMessagesItemsAreAddedInOneTransactionOrNotAtAll() {
        redis.ask(client -> client.aclSetUser("default", "-exec"));
        try (TestServer sluice =
                TestServer.start(directory, Scene.config(sink + ", for_each = 'payload.r'", "batch.size = 5"))) {
            Scene scene = new Scene(sluice.rest());
            scene.publish("{'r':[{'n':1},2]}");
            scene.awaitFailure();
            assertThat(entries()).isEmpty();
            redis.ask(client -> client.aclSetUser("default", "+exec"));
            scene.awaitDrained();
            assertThat(entries())
                    .map(entry -> entry.get("index") + "=" + entry.get("item"))
                    .containsExactly("0={\"n\":1}", "1=2");
        }
    }

    @Test
    void aKeyOfAnotherTypeIsAnOutageAndOnlyAnEmptyEntryIsRejected() {
        redis.ask(client -> client.set("s", "text"));
        assertThat(Scene.check(sink).detail()).startsWith("WRONGTYPE");
        try (TestServer sluice = TestServer.start(
                directory,
                Scene.config(
                        sink + ", max_len = 1000, fields { place = 'payload.place', n = 'payload.n' }",
                        "batch.size = 5"))) {
            Scene scene = new Scene(sluice.rest());
            scene.publish("{'place':'车间'}", "{}");
            scene.awaitFailure();
            redis.ask(client -> client.del("s"));
            scene.awaitDrained();
            assertThat(entries()).containsExactly(Map.of("place", "车间"));
            assertThat(scene.dead()).containsOnlyKeys("{}");
        }
    }
}
