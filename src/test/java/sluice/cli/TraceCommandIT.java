package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TraceCommandIT extends AgainstServer {

    @Test
    void traceTellsAMessagesStoryInEachGroup() {
        shell.ok("queue edit orders --set key_expression=message.payload");
        shell.ok("group create orders billing");
        publish(2);
        settle(1, "reject", "no such \\u001b[31m customer");

        String story = shell.ok("trace orders --key m0");

        assertThat(story)
                .contains(
                        "at offset 0",
                        "payload  m0",
                        "group default: dead after 1 attempt",
                        "worker-1: no such \\u001b[31m customer",
                        "group billing: ready")
                .doesNotContain("m1", "\033");
        String id = shell.json("trace orders --key m0").at("/data/0/id").asText();
        assertThat(shell.ok("trace orders --group billing --id " + id))
                .contains("group billing")
                .doesNotContain("group default");
    }

    @Test
    void traceSaysThatTheLimitOfItsKeyHoldsAMessage() {
        shell.ok("queue edit orders --set key_expression=message.topic");
        shell.ok("group edit orders --key-rate-limit-count 1 --key-rate-limit-per 1h");
        publish(2);
        assertThat(shell.ok("trace orders --key o/1")).doesNotContain("held back");
        rest.post(GROUP + "/pull", "{\"max\": 2}");

        assertThat(shell.ok("trace orders --key o/1")).containsOnlyOnce("ready, held back by the key_rate_limit");
    }

    @Test
    void traceSaysWhetherAMessageIsGoneOrWasNeverThere() {
        publish(1);
        String id = shell.json("peek orders").at("/data/0/id").asText();
        shell.ok("queue purge orders --force");

        assertThat(shell.ok("trace orders --id " + id)).contains("had 1 such message, since removed");
        assertThat(shell.ok("trace orders --key nobody")).contains("holds no message with the key \"nobody\"");
        assertThat(shell.misused("trace orders")).contains("--key and --id");
    }

    @Test
    void peekShowsWhatWaitsAndConsumesNothing() {
        publish(4);
        settle(1, "ack", "");

        Shell.Result page = shell.run("peek orders --limit 2");

        assertThat(page.out()).contains("ready", "m1", "m2").doesNotContain("m0", "m3");
        assertThat(page.err()).contains("--cursor");
        assertThat(shell.ok("peek orders --all --contains m0")).contains("acked");
        assertThat(shell.ok("peek orders default --status dead")).contains("No message matches");
        assertThat(progress("/ready")).isEqualTo(3);
    }

    @Test
    void explainNamesTheQueuesThatWouldTakeAMessageAndWhyOthersWouldNot() {
        shell.ok("queue create status --filter o/+/status --lastvalue --set key_expression=payload.device");

        assertThat(shell.ok("explain o/1/status {} --key k7"))
                .contains(
                        "Queue orders would take it.",
                        "k7",
                        "Queue status would take it.",
                        "replaces nothing",
                        "key_expression failed");
        assertThat(shell.ok("explain O/1")).contains("No queue's filter matches", "letter case counts");
    }
}
