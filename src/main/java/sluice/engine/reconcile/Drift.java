package sluice.engine.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.setting.Json;

/**
 * A queue, group or shared rate limit whose live settings are not those of the config file.
 *
 * @param queue null for a shared limit
 * @param group null for the queue's own settings
 * @param limit the name of the shared limit; null for a queue or group
 * @param live the settings in force; null if it has been deleted
 */
public record Drift(
        @Nullable String queue,
        @Nullable String group,
        @Nullable String limit,
        ObjectNode declared,
        @Nullable ObjectNode live) {
    /** Compares the file as it was last applied with a catalog, away from the shard's thread. */
    public static List<Drift> between(JsonNode appliedFile, Catalog catalog) {
        List<Drift> found = new ArrayList<>();
        for (Map.Entry<String, JsonNode> declared : appliedFile.path("queues").properties()) {
            String name = declared.getKey();
            ObjectNode identity = Json.object().put("name", name).putNull("groups");
            Catalog.Entry queue = catalog.find(name);
            if (queue != null && !declared.getValue().has("is_lastvalue")) {
                identity.put("is_lastvalue", queue.spec().lastValue());
            }
            ObjectNode spec = QueueSpec.parse(Json.merge(declared.getValue(), identity), "")
                    .toJson(catalog.settings());
            new Drift(
                            name,
                            null,
                            null,
                            spec,
                            queue == null ? null : queue.spec().toJson(catalog.settings()))
                    .addIfReal(found);
            if (queue != null) {
                declared.getValue()
                        .path("groups")
                        .properties()
                        .forEach(group -> compareGroup(queue, group.getKey(), group.getValue(), found));
            }
        }
        appliedFile.path("rate_limits").forEachEntry((name, declared) -> {
            RateLimit live = catalog.limits().get(name);
            new Drift(
                            null,
                            null,
                            name,
                            RateLimit.parseShared(declared, "").toJson(true),
                            live == null ? null : live.toJson(true))
                    .addIfReal(found);
        });
        return List.copyOf(found);
    }

    /** The two trees take several kilobytes, so those that are equal must not be kept until all have been compared. */
    private void addIfReal(List<Drift> found) {
        if (!declared.equals(live)) {
            found.add(this);
        }
    }

    private static void compareGroup(Catalog.Entry queue, String name, JsonNode declared, List<Drift> found) {
        String queueName = queue.spec().name();
        GroupSpec spec =
                GroupSpec.parse(queueName, Json.merge(declared, Json.object().put("name", name)), "");
        GroupSpec live = queue.group(name);
        if (!spec.equals(live)) {
            new Drift(queueName, name, null, comparable(spec), live == null ? null : comparable(live)).addIfReal(found);
        }
    }

    /** Where a group began cannot be edited, and a pause has a finding of its own. */
    private static ObjectNode comparable(GroupSpec spec) {
        return spec.toStoredJson().without(List.of("start", "paused"));
    }

    /** The merge patch that brings the file's settings back. */
    public ObjectNode cure() {
        return live == null ? declared : Json.diff(live, declared);
    }
}
