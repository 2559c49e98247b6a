package sluice.expr;

import java.math.BigDecimal;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.setting.Text;

/** How operators read the values that they are given. */
final class Operands {
    /** The most digits of a number, and the furthest that its point may be from them. */
    static final int MAX_DIGITS = 1000;

    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:\\d++(?:\\.\\d*+)?|\\.\\d++)(?:[eE][-+]?\\d{1,3})?");

    private Operands() {}

    /** Null if the value is missing or null. A payload that cannot be read fails, since the value may well be in it. */
    static @Nullable Object present(Term term, Evaluation run) throws EvaluationException {
        try {
            Object value = term.read(run);
            return value instanceof Values.Nothing ? null : value;
        } catch (EvaluationException e) {
            if (e.isUnbound() && !e.isUnreadable()) {
                return null;
            }
            throw e;
        }
    }

    /** A number, or the number that a string spells. Null for any other value. */
    static @Nullable Number number(Object value) {
        if (value instanceof Number number) {
            return number;
        }
        String text = value instanceof String bytes && bytes.length() <= MAX_DIGITS ? bytes.strip() : "";
        if (!NUMBER.matcher(text).matches()) {
            return null;
        }
        BigDecimal number = new BigDecimal(text);
        return number.scale() <= 0 ? number.toBigInteger() : number;
    }

    /** What is missing or empty is false. */
    static boolean truth(Term term, Evaluation run) throws EvaluationException {
        Object value = present(term, run);
        if (value == null || value.equals("")) {
            return false;
        }
        Boolean truth = LogicFunctions.truthOf(value);
        if (truth == null) {
            throw new EvaluationException(describe(value) + " is not true or false");
        }
        return truth;
    }

    static String describe(Object value) {
        if (value instanceof String bytes) {
            return Text.quote(Text.cut(Bytes.render(bytes), 40));
        }
        return value instanceof Number || value instanceof Boolean
                ? Text.cut(Values.asString(value), 40)
                : Values.kindOf(value);
    }
}
