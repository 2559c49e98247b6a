package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;
import static sluice.http.TestApi.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.Setting;
import sluice.queue.spec.SettingField;
import sluice.setting.Json;

/** A change does what its dry run showed, whatever happens in between, and a refusal says why in a form a page can use. */
class ConfirmedChangesIT extends ApiScenario {
    @Override
    boolean isLinked() {
        return true;
    }

    @BeforeEach
    void createQueue() {
        api.createJobs("{}");
    }

    /** Makes the dry run now, and the real call when asked. */
    private Supplier<JsonNode> pinned(String path, String body) {
        JsonNode pin = api.post(path + "?dry_run=true", body).ok().path("pin");
        return () -> api.post(path, Json.merge(json(body), pin).toString()).ok();
    }

    @Test
    void aPinnedSkipLeavesWhatArrivedOrAgedSince() {
        api.publish("old");
        api.advance("20m");
        api.publish("recent");
        Supplier<JsonNode> olderThanTenMinutes = pinned(GROUP + "/reset", "{'to': '-10m', 'mode': 'skip'}");
        Supplier<JsonNode> all = pinned(GROUP + "/reset", "{'to': 'now'}");
        api.advance("20m");
        api.publish("new");
        assertHas(olderThanTenMinutes.get(), "{'skipped': 1}");
        assertHas(all.get(), "{'skipped': 1, 'replayed': 0}");
        assertThat(api.consume(GROUP, 10)).containsExactly("new");
    }

    @Test
    void aPinnedReplayOrPurgeLeavesLaterMessages() {
        api.publish("a");
        api.consume(GROUP, 1);
        Supplier<JsonNode> replay = pinned(GROUP + "/reset", "{'to': 'earliest'}");
        Supplier<JsonNode> purge = pinned("/queue/jobs/purge", "{}");
        api.publish("b", "c");
        api.consume(GROUP, 1);
        assertHas(replay.get(), "{'replayed': 1}");
        assertHas(api.post("/queue/jobs/purge?dry_run=true", "{'before': 1}").ok(), "{'purged': 1, 'waiting_lost': 1}");
        assertHas(purge.get(), "{'purged': 1}");
        assertThat(api.consume(GROUP, 10)).containsExactly("c");
    }

    @Test
    void aPinnedChoiceOfDeadLettersLeavesThoseThatDiedSince() {
        api.publish("a", "b");
        api.settle(GROUP, api.post(GROUP + "/pull", "{'max': 1}").ok(), "{'outcome': 'reject'}");
        Supplier<JsonNode> redrive = pinned(GROUP + "/dead/redrive", "{'all': true}");
        api.advance("1s");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'reject'}");
        assertHas(redrive.get(), "{'redriven': 1}");
        assertThat(column(api.get(GROUP + "/dead").ok(), "payload")).containsExactly("b");
    }

    @Test
    void anUndoThatNamesItsResetTakesBackNoOther() {
        api.publish("a");
        JsonNode mine = api.post(GROUP + "/reset", "{'to': 'now'}").ok().path("reset_id");
        api.publish("b", "c");
        JsonNode theirs = api.post(GROUP + "/reset", "{'to': 'now'}").ok().path("reset_id");
        assertThat(api.post(GROUP + "/reset", "{'to': 'now'}").ok().has("reset_id"))
                .isFalse();
        api.restart();
        assertThat(api.progress(GROUP).path("reset_id")).isEqualTo(theirs);
        assertHas(api.post(GROUP + "/undo?reset_id=" + mine, "").expect(400), "{'problem': 'reset_replaced'}");
        assertHas(api.post(GROUP + "/undo?reset_id=" + theirs, "").ok(), "{'restored': 2}");
    }

    @Test
    void aRefusalFromAnotherNodeKeepsItsCodeValuesAndField() {
        JsonNode error = api.put(GROUP, "{'retry': {'max_attempts': 'many'}}").expect(400);
        assertHas(error, "{'code': 'BAD_REQUEST', 'field': 'retry.max_attempts'}");
        assertThat(error.path("problem").asText()).startsWith("not_a_whole_number");
        assertThat(error.at("/values/value").asText()).contains("many");
        assertThat(error.path("message_zh").asText()).startsWith("retry.max_attempts: 必须是");
        assertThat(api.get("/queue/job").expect(404).path("message_zh").asText())
                .isEqualTo("没有名为 \"job\" 的队列。是否想输入 \"jobs\"？");
    }

    @Test
    void whateverIsTypedInAFormIsRefusedInChineseTooAndAtAField() {
        Map.of(QueueSpec.class, "/queue/jobs", GroupSpec.class, GROUP)
                .forEach((spec, path) -> SettingField.flatten(spec).stream()
                        .filter(each ->
                                !List.of("name", "topic_filter", "start").contains(each.path()))
                        .filter(each -> !Set.of(
                                        Setting.Type.FEATURE,
                                        Setting.Type.BOOLEAN,
                                        Setting.Type.BACKOFF,
                                        Setting.Type.INTEGERS_BY_NAME)
                                .contains(each.field().type()))
                        .forEach(each -> Stream.of("坏(", "-1", "9".repeat(5000)).forEach(typed -> {
                            String body = "{'" + each.path().replace(".", "': {'") + "': '" + typed + "'"
                                    + "}".repeat(each.path().split("\\.", -1).length);
                            TestApi.Answer answer = api.put(path + "?dry_run=true", body);
                            if (answer.status() != 200) {
                                assertThat(answer.text()).as(each.path()).contains("\"message_zh\"", "\"field\"");
                            }
                        })));
    }

    @Test
    void aTrialReadsAnEventTimeAsTheQueueWould() {
        String trial = "{'expression': 'message.payload', 'as_time': true, 'payload': '%s'}";
        assertHas(api.post("/expression", trial.formatted("soon")).ok(), "{'ok': false}");
        assertHas(
                api.post("/expression", trial.formatted("1772442000")).ok(), "{'result': '2026-03-02T09:00:00.000Z'}");
    }
}
