package sluice.insight.finding;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;

/**
 * Something that helps.
 *
 * @param request the one REST call that does what the command does; null if there is none
 * @param cure what kind of cure the request's body is, if the autopilot and {@code doctor --fix} may apply it
 * @param destructive whether messages are lost or left undone by it, so that the command asks first
 */
public record Action(
        Phrase description,
        String command,
        @Nullable Request request,
        boolean destructive,
        @Nullable Cure cure) {
    public Action(Phrase description, String command, @Nullable Request request, boolean destructive) {
        this(description, command, request, destructive, null);
    }

    public Action as(Cure kind) {
        return new Action(description, command, request, kind.losesMessages(), kind);
    }

    /** @param path from the server's root */
    public record Request(
            String method, String path, @Nullable JsonNode body) {}

    static Action fromJson(JsonNode in) {
        JsonNode request = in.path("request");
        return new Action(
                Phrase.fromJson(in, "description"),
                in.path("command").asText(),
                request.isObject()
                        ? new Request(
                                request.path("method").asText(),
                                request.path("path").asText(),
                                request.get("body"))
                        : null,
                in.path("destructive").asBoolean(),
                in.hasNonNull("cure")
                        ? Fields.constant(Cure.class, in.path("cure").asText())
                        : null);
    }

    public ObjectNode toJson() {
        ObjectNode out = Json.object()
                .put("description", description.en())
                .put("description_zh", description.zh())
                .put("command", command);
        if (request != null) {
            out.putObject("request")
                    .put("method", request.method())
                    .put("path", request.path())
                    .set("body", request.body());
        }
        return out.put("destructive", destructive).put("cure", cure == null ? null : Fields.word(cure));
    }
}
