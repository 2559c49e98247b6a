package sluice.engine.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.admin.GroupAdmin;
import sluice.engine.metadata.Catalog;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.Position;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.setting.Fields;
import sluice.setting.Json;

/**
 * The {@code mq}, {@code queues} and {@code rate_limits} blocks of the config file. A live change outlasts a restart: the file wins only for
 * the keys edited in it since it was last applied, and never deletes anything.
 *
 * @param queues by name; each holds a queue's fields and, under {@code groups}, its groups by name
 * @param limits the shared rate limits, by name
 * @param sinkNames the sinks that groups may name
 */
public record Declarations(JsonNode mq, JsonNode queues, JsonNode limits, Set<String> sinkNames) {
    private static final List<String> PERMANENT_BLOCKS =
            List.of("/limits", "/retry", "/retry/backoff", "/batch", "/breaker");
    private static final String LIMITS = "rate_limits";

    private static final Logger LOG = LoggerFactory.getLogger(Declarations.class);

    /** A field of the stored file, which release 0.1.0 did not write. */
    private static final String VERSION = "version";

    /** Release 0.1.0 stored its default template as if the user had chosen it. The upgrade replaces that template. */
    private static final MqSettings FIRST_RELEASE_DEFAULTS = MqSettings.parse(
            Json.object()
                    .set(
                            "auto_create",
                            Json.object().set("lastvalue", Json.object().put("data_retention_period", "7d"))),
            "");

    public Declarations {
        queues = Json.merge(Json.object(), queues); // drops nulls, by which HOCON takes a key back
        limits = Json.merge(Json.object(), limits);
    }

    /** Without shared rate limits. */
    public Declarations(JsonNode mq, JsonNode queues, Set<String> sinkNames) {
        this(mq, queues, Json.object(), sinkNames);
    }

    /** Refuses a setting that is wrong by itself. */
    public void check() {
        onEmptyServer();
    }

    /** Also refuses settings that do not fit together, unless live changes make up for it. */
    public void checkAlone() {
        onEmptyServer().check();
    }

    private DeclaredChanges onEmptyServer() {
        DeclaredChanges changes = new DeclaredChanges(List.of(), Map.of(), MqSettings.parseNew(fileSettings(), "mq"));
        planLimits(changes, Json.object(), Map.of());
        for (String name : new Fields(queues, "queues").names()) {
            changes.queue(newQueue(name));
            groupsOf(name).names().forEach(group -> changes.group(name, newGroup(name, group)));
        }
        return changes;
    }

    /** The stored declarations, or these if there are none. Those that 0.1.0 stored are upgraded by applying these. */
    Declarations unlessStored(JsonNode last) {
        if (!last.has(VERSION)) {
            return this;
        }
        if (!file().equals(last)) {
            LOG.warn(
                    "mq_file_not_applied this node's mq, queues or rate_limits block differs from the cluster's, which stays in force."
                            + " To apply this node's, run: sluice reload");
        }
        return new Declarations(last.path("mq"), last.path("queues"), last.path(LIMITS), sinkNames);
    }

    /** As it is stored while it is being applied. */
    JsonNode toJson() {
        ObjectNode json = (ObjectNode) file();
        sinkNames.stream().sorted().forEach(json.putArray("sinks")::add);
        return json;
    }

    static Declarations fromJson(JsonNode json) {
        return new Declarations(
                json.path("mq"),
                json.path("queues"),
                json.path(LIMITS),
                json.path("sinks").valueStream().map(JsonNode::asText).collect(Collectors.toSet()));
    }

    /** As it is stored once it has been applied. */
    JsonNode file() {
        ObjectNode now = Json.object().put(VERSION, 2);
        now.set("mq", fileSettings());
        now.set("queues", queues.isObject() ? queues : Json.object());
        if (!limits.isEmpty()) {
            now.set(LIMITS, limits);
        }
        return Json.read(Json.write(now));
    }

    /**
     * Every change is planned and checked before one is made, so a refusal leaves all as it was.
     *
     * @param file what {@link #file} gives
     */
    DeclaredChanges changesSince(JsonNode last, JsonNode file, Catalog live) {
        if (!last.has("queues") && live.queues().isEmpty()) {
            MqSettings.parseNew(fileSettings(), "mq"); // every queue is new, so the plan below checks it
        } else if (!file.equals(last)) {
            check();
        }
        MqSettings settings = editedSettings(live.settings(), last, file);
        DeclaredChanges changes = new DeclaredChanges(live.queues(), live.limits(), settings);
        planLimits(changes, last.path(LIMITS), live.limits());
        for (Map.Entry<String, JsonNode> queue : file.path("queues").properties()) {
            JsonNode before = last.path("queues").path(queue.getKey());
            if (!before.equals(queue.getValue())) {
                plan(changes, live.find(queue.getKey()), queue.getKey(), before, queue.getValue());
            }
        }
        changes.check();
        return changes;
    }

    private void planLimits(DeclaredChanges changes, JsonNode last, Map<String, RateLimit> live) {
        for (String name : new Fields(limits, LIMITS).names()) {
            JsonNode after = Json.read(Json.write(limits.path(name))); // with numbers as the stored file has them
            RateLimit limit = live.get(name);
            if (!after.equals(last.path(name))) {
                String path = LIMITS + "." + name;
                JsonNode patch = limit == null ? after : Json.diff(last.path(name), after);
                changes.limit(name, RateLimit.patchShared(limit, patch, path), path);
            }
        }
    }

    private void plan(
            DeclaredChanges changes, Catalog.@Nullable Entry queue, String name, JsonNode before, JsonNode after) {
        if (queue == null) {
            changes.queue(newQueue(name));
        } else {
            ObjectNode patch = edits(before, after, queue.spec().toJson()).without("groups");
            changes.queue(queue.spec().patched(patch, "queues." + name));
            if (queue.spec().lastValue() && !after.has("is_lastvalue")) {
                LOG.warn(
                        "mq_kind_kept queue={} was created as a last-value queue and stays one, although the file states"
                                + " no kind. Write is_lastvalue = true, or delete the queue to have a regular one.",
                        name);
            }
        }
        for (Map.Entry<String, JsonNode> declared : after.path("groups").properties()) {
            String groupName = declared.getKey();
            JsonNode groupBefore = before.path("groups").path(groupName);
            GroupSpec group = queue == null ? null : queue.group(groupName);
            if (group != null) {
                JsonNode start = declared.getValue().path("start");
                if (!start.isMissingNode()
                        && !start.equals(groupBefore.path("start"))
                        && !start.equals(group.start())) {
                    LOG.warn(
                            "mq_start_ignored {}.start is read only when the group is created."
                                    + " Move the group with: sluice group reset",
                            groupPath(name, groupName));
                }
                ObjectNode groupPatch =
                        edits(groupBefore, declared.getValue(), group.toJson()).without("start");
                changes.group(name, group.patched(name, groupPatch, groupPath(name, groupName)));
            } else if (queue == null || !groupBefore.equals(declared.getValue())) {
                changes.group(name, newGroup(name, groupName));
            }
        }
    }

    /**
     * Taking the last line out of a block that always exists resets that line, not the block's other keys. Editing a
     * block that was turned off live brings all of it back.
     */
    private static ObjectNode edits(JsonNode before, JsonNode after, JsonNode live) {
        ObjectNode kept = after.deepCopy();
        for (String block : PERMANENT_BLOCKS) {
            if (before.at(block).isObject() && kept.at(block).isMissingNode()) {
                kept.withObject(block);
            }
        }
        ObjectNode patch = Json.diff(before, kept);
        kept.properties().stream()
                .filter(field ->
                        patch.has(field.getKey()) && live.path(field.getKey()).isBoolean())
                .forEach(field -> patch.set(field.getKey(), field.getValue()));
        return patch;
    }

    private static MqSettings editedSettings(MqSettings live, JsonNode last, JsonNode file) {
        JsonNode after = file.path("mq");
        ObjectNode update = Json.object();
        Json.diff(last.path("mq"), after).fieldNames().forEachRemaining(key -> update.set(key, after.get(key)));
        if (!last.has(VERSION) && Objects.equals(live.autoCreate(), FIRST_RELEASE_DEFAULTS.autoCreate())) {
            update.set("auto_create", after.get("auto_create"));
        } else if (!last.has(VERSION) && hasRetentionByDefault(live, after)) {
            ObjectNode written = live.written().deepCopy();
            written.withObject("/auto_create/regular").remove(QueueSpec.RETENTION);
            return MqSettings.parse(written, "mq").updated(update, "mq");
        }
        return live.updated(update, "mq");
    }

    /** Release 0.1.0 stored 7d in a template that gave no retention. Left there, it would beat a shorter shared one. */
    private static boolean hasRetentionByDefault(MqSettings live, JsonNode file) {
        String retention = "/auto_create/regular/" + QueueSpec.RETENTION;
        return live.written().at(retention).asLong() == QueueSpec.DEFAULT_RETENTION_MS
                && live.regularRetentionMs() < QueueSpec.DEFAULT_RETENTION_MS
                && file.at(retention).isMissingNode();
    }

    /** Spells out what turning regular queues on implies, so that writing it into the file is no edit. */
    private JsonNode fileSettings() {
        JsonNode settings = mq.isMissingNode() ? Json.object() : mq.deepCopy();
        if (settings.path("auto_create") instanceof ObjectNode autoCreate
                && autoCreate.path("regular").isObject()) {
            autoCreate.putIfAbsent("lastvalue", autoCreate.booleanNode(false));
        }
        return settings;
    }

    private QueueSpec newQueue(String name) {
        Fields in = new Fields(queues, "queues").object(name);
        checkNoOtherName(in, name);
        if (!in.has("topic_filter") && queues.path(name).findValue("topic_filter") != null) {
            throw in.bad("topic_filter", "is required. If the queue's name holds a dot, put it in double quotes.");
        }
        ObjectNode identity = Json.object().put("name", name).putNull("groups");
        return QueueSpec.parseNew(Json.merge(queues.path(name), identity), "queues." + name);
    }

    private Fields groupsOf(String queue) {
        return new Fields(queues.path(queue), "queues." + queue).object("groups");
    }

    private GroupSpec newGroup(String queue, String name) {
        checkNoOtherName(groupsOf(queue).object(name), name);
        String path = groupPath(queue, name);
        GroupSpec spec = GroupSpec.parseNew(
                queue, Json.merge(groupsOf(queue).raw(name), Json.object().put("name", name)), path);
        startOf(spec, path);
        GroupAdmin.checkSink(spec, sinkNames, path);
        return spec;
    }

    /** Refuses a start that names no place. A time in it is not to be used, since it needs the shard's clock and zone. */
    static Position startOf(GroupSpec group, String path) {
        return Position.parse(new Fields(Json.object().set("start", group.start()), path), "start", ZoneOffset.UTC, 0);
    }

    private static void checkNoOtherName(Fields block, String name) {
        if (!block.text("name", name).equals(name)) {
            throw block.bad("name", "differs from the block's own name, which is the one that counts. Remove it.");
        }
    }

    static String groupPath(String queue, String group) {
        return "queues." + queue + ".groups." + group;
    }
}
