package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.MqttClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SessionsCommandIT extends AgainstServer {
    @Test
    void sessionsListsTheLargestOfflineBacklogFirstAndKickDiscardsOne() {
        for (String device : List.of("few", "many")) {
            Mqtt5BlockingClient client = MqttClient.builder()
                    .useMqttVersion5()
                    .identifier(device)
                    .serverHost("127.0.0.1")
                    .serverPort(server.mqttPort())
                    .buildBlocking();
            client.connectWith().sessionExpiryInterval(600).send();
            client.subscribeWith().topicFilter("cmd/" + device).send();
            client.disconnect();
        }
        await().until(() -> shell.json("sessions --offline").path("data").size() == 2);
        shell.ok("pub cmd/few x");
        shell.ok("pub cmd/many x --count 3");

        assertThat(shell.ok("sessions --offline"))
                .containsPattern("(?s)many .*offline .* 3 of 100,000.*few .* 1 of 100,000");
        assertThat(shell.fails("kick many")).contains("3 messages", "--force");
        shell.ok("kick many --force");
        assertThat(shell.ok("sessions --like many")).isEqualTo("There are no sessions.\n");
        assertThat(shell.fails("kick many --force")).contains("many");
    }

    @Test
    void aBanEndsASubscriberAndIsListedUntilItIsLifted() {
        CompletableFuture<String> ended =
                CompletableFuture.supplyAsync(() -> new Shell(server.dataDir()).fails("sub $queue/orders -i '泵 a/b+'"));
        await().until(() -> progress("/consumers") == 1);
        assertThat(shell.ok("ban add '泵 a/b+' --reason flooding")).contains("until lifted");
        assertThat(ended).succeedsWithin(Duration.ofMinutes(1)).asString().contains("banned");
        shell.ok("ban add 203.0.113.7 --as peerhost --until 1h");
        assertThat(shell.ok("ban ls"))
                .containsPattern("泵 a/b\\+ +clientid .*lifted .*flooding")
                .containsPattern("203.0.113.7 +peerhost");
        shell.ok("ban rm '泵 a/b+'");
        shell.ok("ban rm 203.0.113.7 --as peerhost");
        assertThat(shell.ok("ban ls")).isEqualTo("Nobody is banned.\n");
        assertThat(shell.fails("ban rm nobody")).contains("is not banned");
    }

    @Test
    void kickEndsASubscriberWithAReason() {
        CompletableFuture<String> ended = CompletableFuture.supplyAsync(
                () -> new Shell(server.dataDir()).fails("sub $queue/orders -i '水泵 a/b+'"));
        await().until(() -> progress("/consumers") == 1);
        assertThat(shell.ok("sessions")).containsPattern("水泵 a/b\\+ .*online");

        shell.ok("kick '水泵 a/b+' --force");

        assertThat(ended).succeedsWithin(Duration.ofMinutes(1)).asString().contains("The connection ended");
        assertThat(shell.ok("disconnects 水泵")).containsPattern("水泵 a/b\\+ .*administrative_action");
        assertThat(shell.ok("disconnects nobody")).isEqualTo("No disconnect is known.\n");
    }
}
