package sluice.http.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Base64;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Partial;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;

/** Lists, as {@code {data, meta}}, and the opaque cursors that lead from one page to the next. */
public final class Paging {
    public static final int MAX_LIMIT = 10_000;
    private static final String MISSING_SHARDS = "missing_shards";
    public static final Schema LIMIT = Schema.between(1, MAX_LIMIT).about("The most rows on a page; 100 unless given");
    public static final Schema QUERY =
            Schema.object().field("limit", LIMIT).field("cursor", Schema.TEXT.about("From meta of the page before"));

    private static final Schema META = Schema.object()
            .required("hasnext", Schema.BOOLEAN)
            .field("cursor", Schema.TEXT)
            .fields(Schema.INTEGER, "count", "page", "limit")
            .field(
                    MISSING_SHARDS,
                    Schema.INTEGER.list().about("Present if shards did not answer, whose rows are left out"));

    private Paging() {}

    public static Schema of(Schema row) {
        return Schema.object().required("data", row.list()).required("meta", META);
    }

    public static int limit(Fields query) {
        return (int) query.integer("limit", 100, 1, MAX_LIMIT);
    }

    /**
     * The place that the request's cursor stands for; null on the first page.
     *
     * @param shape what a place in this list looks like
     */
    public static @Nullable String place(Fields query, String shape) {
        String cursor = query.text("cursor", "");
        if (cursor.isEmpty()) {
            return null;
        }
        if (cursor.matches("[\\w-]+") && cursor.length() % 4 != 1) {
            String place = new String(Base64.getUrlDecoder().decode(cursor), UTF_8);
            if (place.matches(shape)) {
                return place;
            }
        }
        throw query.bad("cursor", Problem.BAD_CURSOR.with(Text.quote(cursor)));
    }

    public static long number(Fields query, long first) {
        String place = place(query, "\\d{1,18}");
        return place == null ? first : Long.parseLong(place);
    }

    /** @param next the place that the next page goes on from; null on the last */
    public static ObjectNode page(Stream<? extends JsonNode> rows, @Nullable Object next) {
        ObjectNode page = Json.object();
        rows.forEach(page.putArray("data")::add);
        ObjectNode meta = page.putObject("meta").put("hasnext", next != null);
        if (next != null) {
            meta.put(
                    "cursor",
                    Base64.getUrlEncoder()
                            .withoutPadding()
                            .encodeToString(next.toString().getBytes(UTF_8)));
        }
        return page;
    }

    /** Names, in a page's {@code meta}, the shards whose rows it lacks. */
    public static ObjectNode lacking(ObjectNode page, Partial<?> source) {
        source.missing()
                .keySet()
                .forEach(shard -> page.withObjectProperty("meta")
                        .withArrayProperty(MISSING_SHARDS)
                        .add(shard));
        return page;
    }

    /** A list that is never split. */
    public static ObjectNode whole(Stream<? extends JsonNode> rows) {
        ObjectNode page = page(rows, null);
        page.withObjectProperty("meta").put("count", page.path("data").size());
        return page;
    }
}
