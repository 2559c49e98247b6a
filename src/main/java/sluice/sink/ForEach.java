package sluice.sink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Envelope;
import sluice.setting.Fields;

/**
 * A sink's {@code for_each}, which makes a row of each item of an array.
 *
 * @param array null if each message is one row
 */
public record ForEach(@Nullable Mapping array) {
    public interface RowMaker<R> {
        R make(MessageScope scope, int index) throws BadMessage;
    }

    public static final int MAX_ITEMS = 10_000;
    /** What a value takes in memory beside its contents. */
    public static final int VALUE_BYTES = 40;

    static final String SETTING = "for_each";
    private static final int MAX_BYTES = 16 << 20;

    public static ForEach parse(Fields in) {
        return new ForEach(Mapping.optional(in, SETTING));
    }

    public boolean isOn() {
        return array != null;
    }

    /** All of a message's rows, so that one bad item is found before any is written. */
    public <R> Rows<R> rows(Delivery delivery, ZoneId zone, RowMaker<R> maker, ToLongFunction<R> size)
            throws BadMessage {
        ObjectNode variables = Envelope.of(delivery);
        MessageScope scope =
                new MessageScope(delivery.stored().message(), delivery.stored().receivedAtMs(), zone).bind(variables);
        if (array == null) {
            return new Rows<>(List.of(maker.make(scope, 0)), 0);
        }
        List<R> rows = new ArrayList<>();
        long bytes = 0;
        for (JsonNode item : items(array, scope)) {
            int index = rows.size();
            variables.put("index", index).set("item", item);
            try {
                rows.add(maker.make(scope, index));
            } catch (BadMessage e) {
                throw located(e, index);
            }
            bytes += size.applyAsLong(rows.get(index));
            if (bytes > MAX_BYTES) {
                throw array.bad("the message's rows take more than " + (MAX_BYTES >> 20) + "MB");
            }
        }
        return new Rows<>(rows, bytes);
    }

    /** The same failure, naming the item if there are items. */
    public BadMessage located(BadMessage failure, int index) {
        return isOn() ? failure.inItem(index) : failure;
    }

    private static JsonNode items(Mapping array, MessageScope scope) throws BadMessage {
        JsonNode items = array.requiredValue(scope);
        if (!items.isArray()) {
            throw array.isNot("an array", items);
        }
        if (items.isEmpty()) {
            throw BadMessage.noItems();
        }
        if (items.size() > MAX_ITEMS) {
            throw array.bad("the array has " + items.size() + " items, and the limit is " + MAX_ITEMS);
        }
        return items;
    }
}
