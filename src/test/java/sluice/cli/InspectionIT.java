package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class InspectionIT extends AgainstServer {
    @Test
    void lagListsTheLargestFirst() {
        rest.createRegularQueue("alarms", "a/#");
        publish(3);

        assertThat(shell.ok("lag").lines().map(line -> line.split(" ", -1)[0]))
                .containsExactly("QUEUE", "orders", "alarms");
        assertThat(shell.json("lag alarms").path("data")).hasSize(1);
        assertThat(shell.json("lag orders --group default").path("lag").asInt()).isEqualTo(3);
        assertThat(shell.fails("lag alarm")).contains("Did you mean \"alarms\"?");
    }

    @Test
    void theBacklogIsShownByTenantAndPriority() {
        shell.ok("queue edit orders --priority-expression payload.p --tenant-expression payload.t");
        shell.ok("group edit orders --tenant-weights acme=3 --key-rate-limit-count 1 --key-rate-limit-per 1m");
        rest.publish("o/1", "{\"t\":\"acme\",\"p\":1}", "{\"t\":\"acme\"}", "{}");
        assertThat(shell.ok("tenants orders")).containsPattern("2 .* acme\\R +1 .* \\(none\\)");
        assertThat(shell.ok("group info orders")).contains("1: 1  2: 0  3: 2", "acme");
    }

    @Test
    void watchGoesOnUntilNobodyReads() {
        assertThat(shell.head(2, "lag --watch --interval 1ms --json").out().lines())
                .hasSize(3);
    }

    @Test
    void colourIsForTerminalsThatWantIt() {
        publish(1);

        assertThat(shell.ok("lag")).doesNotContain("\033");
        assertThat(shell.typing().ok("lag")).contains("\033[31mno consumers\033[0m");
        shell.environment.put("NO_COLOR", "1");
        assertThat(shell.ok("lag")).doesNotContain("\033");
    }

    @Test
    void consumersAndErrorsShowWhoFailedAndWhy() {
        assertThat(shell.ok("consumers orders")).startsWith("Nobody consumes");
        publish(3);
        settle(1, "reject", "order 17 is unknown");
        settle(1, "reject", "order 18 is unknown");

        assertThat(shell.ok("consumers orders")).containsPattern("worker-1 +pull ");
        assertThat(shell.ok("errors orders")).containsPattern("2 +2 .* ago .* ago  order .* is unknown");
    }

    @Test
    void deadLettersAreListedInPagesWithTheirTextMadeHarmless() {
        rest.publish("o/1", "\033[2Jgone\nline", "second");
        settle(2, "reject", "bad \\u001b]0;title\\u0007");

        Shell.Result first = shell.run("dead ls orders --limit 1");

        assertThat(first.out())
                .contains("\\u001b[2Jgone\\nline", " ago")
                .doesNotContain("\033", "\007")
                .hasLineCount(2);
        String cursor = first.err().replaceFirst("(?s).*(--cursor \\S+).*", "$1");
        assertThat(shell.ok("dead ls orders " + cursor)).contains("second").hasLineCount(2);
    }

    @Test
    void deadLettersAreChosenByReasonIdOrAll() {
        publish(4);
        settle(2, "reject", "gateway down");
        settle(2, "reject", "bad number");
        String id =
                shell.json("dead ls orders --reason number").at("/data/0/id").asText();

        assertThat(shell.misused("dead redrive orders")).contains("--all");
        assertThat(shell.ok("dead rm orders --reason nothing")).startsWith("No dead letter");
        assertThat(shell.ok("dead rm orders --all --dry-run")).contains("would delete 4 dead letters");
        assertThat(shell.fails("dead redrive orders --reason gateway")).contains("redrive 2 dead letters", "--force");
        assertThat(progress("/dead_letters")).isEqualTo(4);

        assertThat(shell.ok("dead redrive orders --reason gateway --force")).isEqualTo("2 dead letters redriven.\n");
        assertThat(shell.ok("dead rm orders --force --id " + id)).isEqualTo("1 dead letter deleted.\n");
        assertThat(List.of(progress("/lag"), progress("/dead_letters"))).containsExactly(2L, 1L);
    }

    @Test
    void auditSaysWhoDidWhatNewestFirst() {
        rest.createRegularQueue("alarms", "a/#");
        shell.ok("group pause orders");

        assertThat(shell.ok("audit").lines().skip(1).findFirst().orElseThrow())
                .containsPattern("admin +pause +orders +default");
        assertThat(shell.ok("audit alarms")).contains("create_queue").doesNotContain("pause");
    }

    @Test
    void reloadReportsWhatItCouldNotApply() {
        server.editConfig(ORDERS + "time_zone = UTC");
        assertThat(shell.ok("reload")).contains("1 declared queue", "need a restart: time_zone");

        server.editConfig("oops = 1");
        assertThat(shell.fails("reload")).contains("sluice.conf:2: oops");
    }
}
