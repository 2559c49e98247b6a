package sluice.expr;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One run of an expression: its variables, and what is left of its budget. Every value is paid for by its size when
 * it is made, and a function that can make much from little pays first. That bounds both time and memory.
 */
final class Evaluation {
    static final long BUDGET_BYTES = 8 << 20;

    private static final int ITEM_BYTES = 16;

    private final @Nullable MessageScope scope;
    private final JsonNode bindings;
    private long left = BUDGET_BYTES;

    Evaluation(@Nullable MessageScope scope, JsonNode bindings) {
        this.scope = scope;
        this.bindings = bindings;
    }

    @Nullable
    MessageScope scope() {
        return scope;
    }

    JsonNode bindings() {
        return bindings;
    }

    ZoneId zone() {
        return scope == null ? ZoneOffset.UTC : scope.zone();
    }

    long nowMs() {
        return scope == null ? System.currentTimeMillis() : scope.receivedAtMs();
    }

    /** Fails unless a value of this size could still be paid for. */
    void afford(long bytes) throws EvaluationException {
        if (bytes > left) {
            throw new EvaluationException("it handles more than " + (BUDGET_BYTES >> 20) + "MB of data");
        }
    }

    void spend(long bytes) throws EvaluationException {
        afford(bytes);
        left -= bytes;
    }

    void spendOnItems(long count) throws EvaluationException {
        spend(count * ITEM_BYTES);
    }

    /** Pays for the worst case of a substring search, which compares many bytes at a time. */
    void spendOnSearch(String text, String sought) throws EvaluationException {
        spend((long) text.length() * (sought.length() / 64));
    }

    void payFor(Object value) throws EvaluationException {
        if (value instanceof String bytes) {
            spend(bytes.length());
        } else if (value instanceof BigInteger integer) {
            spend(integer.bitLength());
        } else if (value instanceof Number number) {
            BigDecimal decimal = Values.decimal(number);
            spend((long) decimal.precision() + Math.abs(decimal.scale()));
        } else if (value instanceof Map<?, ?> fields) {
            payForEach(fields.keySet());
            payForEach(fields.values());
        } else if (value instanceof List<?> items) {
            payForEach(items);
        }
    }

    private void payForEach(Collection<?> items) throws EvaluationException {
        spendOnItems(items.size());
        for (Object item : items) {
            payFor(item);
        }
    }
}
