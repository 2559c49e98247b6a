package sluice.expr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the top-level fields of a payload without building its tree, which would cost a deduplicating queue more than its
 * index does. It takes only plain JSON: a strict object in ASCII, with no escapes or exponents. Everything else is left to
 * {@link JsonPayload}, which gives the same fields for what this takes.
 */
final class PlainFields {
    /** These keep a payload far within the limits of {@link JsonPayload}. */
    private static final int MAX_BYTES = 32 << 10;

    private static final int MAX_DEPTH = 16;
    private static final int MAX_DIGITS = 100;

    private static final int DIGITS_THAT_FIT_A_LONG = 18;

    /** In place of a position: the text is not plain JSON. Each step passes it on, since nothing is found there. */
    private static final int NOT_PLAIN = Integer.MAX_VALUE / 2;

    private static final List<String> LITERALS = List.of("true", "false", "null");

    private final byte[] bytes;

    /** For each field, where its name starts and ends, and where its value does. */
    private int[] bounds = new int[16];

    private int used;

    private PlainFields(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Null if the payload is not plain JSON. */
    static @Nullable PlainFields scan(byte[] payload) {
        PlainFields fields = new PlainFields(payload);
        boolean plain = payload.length <= MAX_BYTES
                && fields.at(0) == '{'
                && fields.afterSpace(fields.afterContainer(0, 0)) == payload.length;
        return plain ? fields : null;
    }

    /** As {@link JsonPayload#field}; null if the value is neither a string nor a counter. */
    @Nullable
    JsonNode field(String name) {
        // Of two fields with one name, the later counts.
        for (int field = used - 4; field >= 0; field -= 4) {
            if (bounds[field + 1] - bounds[field] == name.length() && startsWith(bounds[field], name)) {
                int start = bounds[field + 2];
                int end = bounds[field + 3];
                if (bytes[start] == '"') {
                    return TextNode.valueOf(new String(bytes, start + 1, end - start - 2, StandardCharsets.ISO_8859_1));
                }
                return afterDigits(start) == end && end - start <= DIGITS_THAT_FIT_A_LONG
                        ? LongNode.valueOf(number(start, end))
                        : null;
            }
        }
        return MissingNode.getInstance();
    }

    private long number(int start, int end) {
        long number = 0;
        for (int next = start; next < end; next++) {
            number = 10 * number + (bytes[next] - '0');
        }
        return number;
    }

    private int afterContainer(int start, int depth) {
        boolean isObject = bytes[start] == '{';
        int close = isObject ? '}' : ']';
        int next = afterSpace(start + 1);
        if (at(next) != close) {
            next = afterSpace(isObject ? afterField(next, depth) : afterValue(next, depth));
            while (at(next) == ',') {
                next = afterSpace(next + 1);
                next = afterSpace(isObject ? afterField(next, depth) : afterValue(next, depth));
            }
        }
        return at(next) == close ? next + 1 : NOT_PLAIN;
    }

    private int afterField(int start, int depth) {
        int nameEnd = at(start) == '"' ? afterString(start) : NOT_PLAIN;
        int colon = afterSpace(nameEnd);
        int valueStart = at(colon) == ':' ? afterSpace(colon + 1) : NOT_PLAIN;
        int end = afterValue(valueStart, depth);
        if (depth == 0) {
            bounds = used < bounds.length ? bounds : Arrays.copyOf(bounds, 2 * used);
            bounds[used++] = start + 1;
            bounds[used++] = nameEnd - 1;
            bounds[used++] = valueStart;
            bounds[used++] = end;
        }
        return end;
    }

    private int afterValue(int start, int depth) {
        return switch (at(start)) {
            case '"' -> afterString(start);
            case '{', '[' -> depth < MAX_DEPTH ? afterContainer(start, depth + 1) : NOT_PLAIN;
            case 't', 'f', 'n' -> afterLiteral(start);
            case '-' -> afterNumber(start + 1);
            default -> afterNumber(start);
        };
    }

    private int afterString(int start) {
        for (int next = start + 1; next < bytes.length; next++) {
            byte each = bytes[next];
            // A byte outside ASCII is negative.
            if (each == '"' || each < ' ' || each == '\\') {
                return each == '"' ? next + 1 : NOT_PLAIN;
            }
        }
        return NOT_PLAIN;
    }

    private int afterLiteral(int start) {
        for (String literal : LITERALS) {
            if (startsWith(start, literal)) {
                return start + literal.length();
            }
        }
        return NOT_PLAIN;
    }

    private int afterNumber(int start) {
        int end = at(start) == '0' ? start + 1 : afterDigits(start);
        return at(end) == '.' ? afterDigits(end + 1) : end;
    }

    private int afterDigits(int start) {
        int end = start;
        while (at(end) >= '0' && at(end) <= '9') {
            end++;
        }
        return end > start && end - start <= MAX_DIGITS ? end : NOT_PLAIN;
    }

    private int afterSpace(int start) {
        int end = start;
        while (at(end) == ' ' || at(end) == '\n' || at(end) == '\r' || at(end) == '\t') {
            end++;
        }
        return end;
    }

    private boolean startsWith(int start, String text) {
        for (int i = 0; i < text.length(); i++) {
            if (at(start + i) != text.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    private int at(int position) {
        return position < bytes.length ? bytes[position] : -1;
    }
}
