package sluice.queue.spec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Units;

/**
 * The settings that all queues share: EMQX's {@code mq} block.
 *
 * @param autoCreate the fields of a queue that a subscription creates; null if none may
 * @param written the whole block with its defaults, and durations as the user wrote them. Not to be changed
 */
public record MqSettings(
        boolean enabled,
        long gcIntervalMs,
        long regularRetentionMs,
        int maxQueueCount,
        @Nullable ObjectNode autoCreate,
        ObjectNode written) {

    private static final long MAX_DURATION_MS = 4_294_967_295L;
    private static final int MAX_QUEUES = 100_000;

    /** The fields of an auto-created queue that its subscription decides. */
    public static final List<String> IDENTITY = List.of("name", "topic_filter", "is_lastvalue");

    public static final MqSettings DEFAULT = parse(Json.object(), "");

    public static MqSettings parse(JsonNode json, String path) {
        Fields in = new Fields(json, path);
        ObjectNode written = Json.object();
        boolean enabled = in.is("enable", "auto") || in.bool("enable", true);
        written.set("enable", in.is("enable", "auto") ? written.textNode("auto") : written.booleanNode(enabled));
        long gcIntervalMs = duration(in, "gc_interval", "1h", written);
        long regularRetentionMs = duration(in, "regular_queue_retention_period", "7d", written);
        duration(in, "find_queue_retry_interval", "10s", written);
        int maxQueueCount = (int) in.integer("max_queue_count", 100, 1, MAX_QUEUES);
        written.put("max_queue_count", maxQueueCount);
        ObjectNode autoCreate = autoCreate(in.object("auto_create"), written.putObject("auto_create"));
        if (in.has("quota")) {
            checkQuota(in.object("quota"));
            written.set("quota", in.raw("quota"));
        }
        in.finish();
        return new MqSettings(enabled, gcIntervalMs, regularRetentionMs, maxQueueCount, autoCreate, written);
    }

    /** As {@link #parse}, and refuses a variable that can never exist, which stored settings may name. */
    public static MqSettings parseNew(JsonNode json, String path) {
        MqSettings settings = parse(json, path);
        checkVariables(new Fields(json, path));
        return settings;
    }

    private static void checkVariables(Fields written) {
        Fields templates = written.object("auto_create");
        templates.names().stream()
                .filter(kind -> templates.raw(kind).isObject())
                .forEach(kind -> QueueSpec.checkVariables(templates.object(kind)));
    }

    /** As in EMQX, omitted keys stay and a supplied one is replaced whole. */
    public MqSettings updated(JsonNode update, String path) {
        Fields in = new Fields(update, path);
        ObjectNode merged = written.deepCopy();
        in.names().forEach(name -> merged.set(name, update.get(name)));
        MqSettings settings = parse(merged, path);
        checkVariables(in);
        return settings;
    }

    private static long duration(Fields in, String field, String fallback, ObjectNode written) {
        long ms = in.durationMs(field, Units.durationMs(fallback), 1);
        if (ms > MAX_DURATION_MS) {
            throw in.bad(field, Problem.TOO_HIGH.with(MAX_DURATION_MS + "ms (49d)"));
        }
        written.set(field, in.has(field) ? in.raw(field) : written.textNode(fallback));
        return ms;
    }

    private static @Nullable ObjectNode autoCreate(Fields in, ObjectNode written) {
        // "lastvalue = false" by itself turns auto-creation off, as it does in EMQX.
        ObjectNode regular = template(in, "regular", !in.has("lastvalue"), written);
        ObjectNode lastValue = template(in, "lastvalue", false, written);
        in.finish();
        if (regular != null && lastValue != null) {
            throw in.bad(
                    "lastvalue",
                    "only one kind of queue can be created automatically. Set regular or lastvalue to false.");
        }
        return regular != null ? regular : lastValue;
    }

    private static @Nullable ObjectNode template(Fields in, String kind, boolean onByDefault, ObjectNode written) {
        Fields given = in.feature(kind, onByDefault);
        if (given == null) {
            written.put(kind, false);
            return null;
        }
        for (String field : IDENTITY) {
            if (given.has(field)) {
                throw given.bad(field, "cannot be set here; the subscription decides it.");
            }
        }
        ObjectNode identity =
                Json.object().put("name", "any").put("topic_filter", "#").put("is_lastvalue", kind.equals("lastvalue"));
        ObjectNode template = QueueSpec.parse(Json.merge(in.raw(kind), identity), in.pathOf(kind))
                .toJson();
        written.set(kind, template.deepCopy().remove(IDENTITY));
        return template;
    }

    /** EMQX's tuning of its soft limits. Ours are exact, so it is accepted and has no effect. */
    private static void checkQuota(Fields in) {
        in.integer("threshold_percentage", 10, 0, 100);
        in.integer("buffer_max_size", 100, 0, Units.INFINITE);
        in.durationMs("buffer_flush_interval", 1000, 0);
        in.integer("buffer_pool_size", 16, 0, Units.INFINITE);
        in.finish();
    }

    /** @throws Refusal if these settings cannot hold while the server has that many queues */
    public void checkFits(int queues) {
        if (!enabled && queues > 0) {
            throw Refusal.badField("enable", Problem.QUEUES_IN_USE.with());
        }
    }

    /** @throws Refusal if a server with that many queues may not have another */
    public void checkRoomBeside(int queues) {
        if (!enabled) {
            throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, Problem.QUEUES_OFF.with());
        }
        if (queues >= maxQueueCount) {
            throw new Refusal(Refusal.Code.MAX_QUEUE_COUNT_REACHED, Problem.TOO_MANY_QUEUES.with(queues));
        }
    }
}
