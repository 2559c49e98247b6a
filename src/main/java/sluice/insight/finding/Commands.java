package sluice.insight.finding;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Json;

/** Spells commands, and the REST calls that do the same. */
public final class Commands {
    private static final String API = "/api/v5";
    private static final Pattern SAFE_WORD = Pattern.compile("[A-Za-z0-9_.,:/@%+-][A-Za-z0-9_.,:/@%+=-]*");

    private Commands() {}

    /** One word to a POSIX shell, whatever it holds. */
    public static String word(String text) {
        return SAFE_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    private static String line(String... words) {
        return Arrays.stream(words).map(Commands::word).collect(Collectors.joining(" ", "sluice ", ""));
    }

    /** A command that no single REST call stands for, or that only shows something. */
    public static Action run(Phrase description, String... words) {
        return new Action(description, line(words), null, false);
    }

    /** @param value sent as a number or boolean if it is one, else as text */
    public static Action editGroup(
            Phrase description, String queue, String group, String flag, String field, Object value) {
        return new Action(
                description,
                line("group", "edit", queue, "--group", group, flag, value.toString()),
                new Action.Request("PUT", groupPath(queue, group), patch(field, value)),
                false);
    }

    public static Action editQueue(Phrase description, String queue, String flag, String field, Object value) {
        return new Action(
                description,
                line("queue", "edit", queue, flag, value.toString()),
                new Action.Request("PUT", queuePath(queue), patch(field, value)),
                false);
    }

    /** Any merge patch, to a group or, without one, to the queue. It may tighten a limit, so it counts as destructive. */
    public static Action set(Phrase description, String queue, @Nullable String group, ObjectNode patch) {
        List<String> words =
                group == null ? List.of("queue", "edit", queue) : List.of("group", "edit", queue, "--group", group);
        return new Action(
                description,
                lineSetting(words, patch),
                new Action.Request("PUT", group == null ? queuePath(queue) : groupPath(queue, group), patch),
                Stream.of("ttl", "limits", "data_retention_period", "retain_unfinished", "dead_retention", "shed")
                        .anyMatch(patch::has));
    }

    /** Any merge patch, to a shared rate limit. */
    public static Action setLimit(Phrase description, String limit, ObjectNode patch) {
        return new Action(
                description,
                lineSetting(List.of("limit", "set", limit), patch),
                new Action.Request("PUT", API + "/rate_limits/" + limit, patch),
                false);
    }

    private static String lineSetting(List<String> command, ObjectNode patch) {
        List<String> words = new ArrayList<>(command);
        patch.forEachEntry((field, value) -> words.addAll(List.of("--set", field + "=" + value)));
        return line(words.toArray(String[]::new));
    }

    public static Action resume(Phrase description, String queue, String group) {
        return new Action(
                description,
                line("group", "resume", queue, "--group", group),
                new Action.Request("PUT", groupPath(queue, group), patch("paused", false)),
                false);
    }

    public static Action skip(Phrase description, String queue, String group) {
        return new Action(
                description,
                line("group", "skip", queue, "--group", group, "--to", "now"),
                new Action.Request(
                        "POST",
                        groupPath(queue, group) + "/reset",
                        Json.object().put("to", "now").put("mode", "skip")),
                true);
    }

    public static Action replayExpired(Phrase description, String queue, String group) {
        ObjectNode body = Json.object().put("to", "earliest").put("mode", "replay");
        body.putArray("statuses").add("expired");
        return new Action(
                description,
                line("group", "replay", queue, "--group", group, "--from", "earliest", "--status", "expired"),
                new Action.Request("POST", groupPath(queue, group) + "/reset", body),
                true);
    }

    public static Action redrive(Phrase description, String queue, String group) {
        return new Action(
                description,
                line("dead", "redrive", queue, "--group", group, "--all"),
                new Action.Request(
                        "POST",
                        groupPath(queue, group) + "/dead/redrive",
                        Json.object().put("all", true)),
                false);
    }

    public static Action takeBack(Phrase description, String queue, String group, List<String> consumers) {
        List<String> words = new ArrayList<>(List.of("consumers", queue, "--group", group));
        consumers.forEach(name -> words.add("--take-back=" + name));
        return new Action(
                description,
                line(words.toArray(String[]::new)),
                new Action.Request(
                        "POST",
                        groupPath(queue, group) + "/take_back",
                        Json.object().set("consumers", Json.MAPPER.valueToTree(consumers))),
                false);
    }

    public static Action purgeFinished(Phrase description, String queue) {
        return new Action(
                description,
                line("queue", "purge", queue, "--finished-only"),
                new Action.Request(
                        "POST", queuePath(queue) + "/purge", Json.object().put("finished_only", true)),
                true);
    }

    public static Action kick(Phrase description, String clientId) {
        return new Action(
                description,
                clientId.startsWith("-") ? line("kick", "--", clientId) : line("kick", clientId),
                new Action.Request(
                        "DELETE",
                        API + "/clients/" + URLEncoder.encode(clientId, UTF_8).replace("+", "%20"),
                        null),
                true);
    }

    public static Action ban(Phrase description, String clientId, String span) {
        return new Action(
                description,
                clientId.startsWith("-")
                        ? line("ban", "add", "--until", span, "--", clientId)
                        : line("ban", "add", clientId, "--until", span),
                new Action.Request(
                        "POST",
                        API + "/banned",
                        Json.object().put("as", "clientid").put("who", clientId).put("until", span)),
                true);
    }

    public static Action showClient(Phrase description, String clientId) {
        return run(description, "sessions", "--like=" + clientId);
    }

    private static ObjectNode patch(String field, Object value) {
        String[] names = field.split("\\.", 2);
        return Json.object().set(names[0], names.length == 1 ? Json.MAPPER.valueToTree(value) : patch(names[1], value));
    }

    private static String queuePath(String queue) {
        return API + "/queue/" + queue;
    }

    private static String groupPath(String queue, String group) {
        return queuePath(queue) + "/groups/" + group;
    }
}
