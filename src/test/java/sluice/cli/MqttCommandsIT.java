package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class MqttCommandsIT extends AgainstServer {
    @Test
    void subTakesExactlyItsCountAndLeavesTheRest() {
        assertThat(shell.ok("pub o/1 m{n} --count 1500")).isEqualTo("Published 1,500 messages to o/1\n");

        assertThat(shell.ok("sub $queue/orders --count 3")).isEqualTo("m1\nm2\nm3\n");

        await().until(() -> progress("/consumers") == 0);
        assertThat(List.of(progress("/totals/acked"), progress("/lag"))).containsExactly(3L, 1497L);
        assertThat(shell.ok("sub $queue/orders --count 1497").lines().distinct())
                .hasSize(1497);
    }

    @Test
    void whatNobodyReadStaysInTheQueue() {
        publish(5);

        shell.head(2, "sub $queue/orders");

        await().until(() -> progress("/consumers") == 0);
        assertThat(progress("/totals/acked")).isEqualTo(2);
    }

    @Test
    void linesAndBinaryPassThroughPipes() {
        shell.reading("温度\r\n\nlast").ok("pub o/1 --lines --qos 2");
        shell.reading(new byte[] {0, -1, 10}).ok("pub o/1");

        assertThat(shell.ok("sub $queue/orders -n 3 -v")).isEqualTo("o/1 温度\no/1 \no/1 last\n");
        assertThat(shell.run("sub $queue/orders -n 1").bytes()).containsExactly(0, -1, 10, 10);
    }

    @Test
    void jsonCarriesThePropertiesAndATerminalGetsHarmlessText() {
        shell.ok("pub o/1 hello --key k1 --property site=north --expiry 1h");
        rest.publish("o/1", "\033[2J");

        JsonNode message = shell.json("sub $queue/orders -n 1");
        assertThat(message.path("user_properties").toString())
                .contains("\"site\":\"north\"", "\"sluice-key\":\"k1\"", "sluice-id");
        assertThat(shell.typing().ok("sub $queue/orders -n 1")).isEqualTo("\\u001b[2J\n");
    }

    @Test
    void subGivesUpAfterItsWait() {
        assertThat(shell.ok("sub $queue/orders --wait 50ms")).isEmpty();
        assertThat(shell.fails("sub $queue/orders --wait 50ms -n 2")).contains("Only 0 of 2 messages");
    }

    @Test
    void aRefusalIsReportedWithTheServersReason() {
        shell.ok("queue edit orders --max-messages 2 --overflow reject_new");

        assertThat(shell.fails("pub o/1 x --count 3")).contains("Message 3 was not accepted: quota exceeded", "orders");
        assertThat(shell.fails("sub $queue/orders@nobody")).contains("Cannot subscribe", "nobody");
    }

    @Test
    void aReloadAppliesUsersAndTheAcl() {
        shell.reading("秘密\n").ok("user add pump");
        server.editConfig(ORDERS + "auth.acl = [{permission = deny, topic = \"o/secret\"}]");
        shell.ok("pub o/secret x");

        assertThat(shell.ok("reload")).contains("1 user");

        assertThat(shell.fails("pub o/1 x")).contains("Cannot connect", "not authorized");
        assertThat(shell.fails("pub o/1 x -u pump -P wrong")).contains("bad user name or password");
        shell.environment.put("SLUICE_MQTT_PASSWORD", "秘密");
        shell.ok("pub o/1 x -u pump");
        assertThat(shell.fails("pub o/secret x -u pump")).contains("not authorized");
    }

    @Test
    void aScheduledMessageIsListedTracedAndCancelled() {
        assertThat(shell.ok("pub o/1 reminder --key order-7 --delay 2h"))
                .startsWith("Scheduled 1 message to o/1, due in 2h");
        shell.ok("pub other/1 elsewhere --key order-7 --delay 3h");
        shell.ok("pub o/2 sooner --at " + Instant.now().plusSeconds(3600));
        assertThat(shell.fails("pub o/1 x --at nine")).contains("is not a time");
        assertThat(shell.misused("pub o/1 x --at nine --delay 1s")).contains("one of --delay and --at");

        assertThat(shell.ok("scheduled ls")).containsSubsequence("sooner", "order-7", "reminder", "elsewhere");
        assertThat(shell.ok("trace orders --key order-7"))
                .contains("Scheduled message", "reminder")
                .doesNotContain("elsewhere", "holds no message");
        assertThat(shell.json("trace orders --key order-7")
                        .at("/scheduled/0/payload")
                        .asText())
                .isEqualTo("reminder");
        assertThat(shell.fails("scheduled cancel --key order-7")).contains("cancel 2 scheduled messages", "--force");
        assertThat(shell.ok("scheduled cancel --key order-7 --force")).contains("2 scheduled messages cancelled");
        String id = shell.json("scheduled ls --topic o/+").at("/data/0/id").asText();
        shell.ok("scheduled cancel " + id);
        assertThat(shell.fails("scheduled cancel " + id)).contains("published or cancelled");
        assertThat(shell.ok("scheduled ls")).contains("No message is scheduled");
    }
}
