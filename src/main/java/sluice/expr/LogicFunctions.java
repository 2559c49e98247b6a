package sluice.expr;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Functions that choose and compare, and those that read chance and the time. */
final class LogicFunctions {
    private static final String ALPHANUMERICS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

    private interface Comparison {
        int compare(Arguments in) throws EvaluationException;
    }

    private LogicFunctions() {}

    static List<Builtin> all() {
        List<Builtin> all = new ArrayList<>(List.of(
                Builtin.of("coalesce", 1, Builtin.ANY_NUMBER, LogicFunctions::coalesce)
                        .lazily(),
                Builtin.of("iif", 3, LogicFunctions::iif).lazily(),
                Builtin.of(
                                "is_empty",
                                1,
                                in -> Values.isEmpty(orEmpty(in.terms().get(0), in)))
                        .lazily(),
                Builtin.of("is_empty_val", 1, in -> Values.isEmpty(in.value(0))),
                Builtin.of("not", 1, LogicFunctions::not),
                Builtin.of("rand_str", 1, LogicFunctions::randomString),
                Builtin.of("rand_int", 1, LogicFunctions::randomInteger),
                Builtin.of("timestamp_s", 0, in -> BigInteger.valueOf(in.run().nowMs() / 1000)),
                Builtin.of("timestamp_ms", 0, in -> BigInteger.valueOf(in.run().nowMs()))));
        all.addAll(comparisons("str", in -> Values.asString(in.value(0)).compareTo(Values.asString(in.value(1)))));
        all.addAll(comparisons("num", LogicFunctions::compareNumbers));
        return all;
    }

    private static List<Builtin> comparisons(String prefix, Comparison order) {
        return List.of(
                Builtin.of(
                        prefix + "_comp",
                        2,
                        in -> List.of("lt", "eq", "gt").get(Integer.signum(order.compare(in)) + 1)),
                Builtin.of(prefix + "_eq", 2, in -> order.compare(in) == 0),
                Builtin.of(prefix + "_neq", 2, in -> order.compare(in) != 0),
                Builtin.of(prefix + "_lt", 2, in -> order.compare(in) < 0),
                Builtin.of(prefix + "_lte", 2, in -> order.compare(in) <= 0),
                Builtin.of(prefix + "_gt", 2, in -> order.compare(in) > 0),
                Builtin.of(prefix + "_gte", 2, in -> order.compare(in) >= 0));
    }

    private static int compareNumbers(Arguments in) throws EvaluationException {
        return Values.decimal(in.number(0)).compareTo(Values.decimal(in.number(1)));
    }

    private static Object coalesce(Arguments in) throws EvaluationException {
        if (in.has(1)) {
            return firstNonEmpty(in.terms(), in);
        }
        if (in.terms().get(0) instanceof Term.Array array) {
            return firstNonEmpty(array.items(), in);
        }
        Object only = orEmpty(in.terms().get(0), in);
        if (only instanceof List<?> items) {
            return firstNonEmpty(items.stream().map(Term.Literal::new).toList(), in);
        }
        if (Values.isEmpty(only)) {
            return "";
        }
        throw in.wrong(0, "an array when it stands alone", only);
    }

    private static Object firstNonEmpty(List<? extends Term> terms, Arguments in) throws EvaluationException {
        for (Term term : terms) {
            Object value = orEmpty(term, in);
            if (!Values.isEmpty(value)) {
                return value;
            }
        }
        return "";
    }

    private static Object iif(Arguments in) throws EvaluationException {
        Object condition = orEmpty(in.terms().get(0), in);
        return in.value(Boolean.FALSE.equals(truthOf(condition)) || Values.isEmpty(condition) ? 2 : 1);
    }

    private static Object orEmpty(Term term, Arguments in) throws EvaluationException {
        try {
            return term.evaluate(in.run());
        } catch (EvaluationException e) {
            if (e.isUnbound()) {
                return "";
            }
            throw e;
        }
    }

    private static boolean not(Arguments in) throws EvaluationException {
        Object value = in.value(0);
        Boolean truth = truthOf(value);
        if (truth == null) {
            throw in.wrong(0, "true or false", value);
        }
        return !truth;
    }

    /** Devices write a flag as a boolean, as 0 and 1, or as the text of either. Null for any other value. */
    static @Nullable Boolean truthOf(Object value) {
        String text = value instanceof List || value instanceof Map ? "" : Values.asString(value);
        if (text.equalsIgnoreCase("true") || text.equals("1") || text.equals("1.0")) {
            return true;
        }
        return (text.equalsIgnoreCase("false") || text.equals("0") || text.equals("0.0")) ? Boolean.FALSE : null;
    }

    private static String randomString(Arguments in) throws EvaluationException {
        int length = in.atLeast(1, 0);
        in.run().afford(length);
        StringBuilder text = new StringBuilder(length);
        ThreadLocalRandom.current()
                .ints(length, 0, ALPHANUMERICS.length())
                .forEach(i -> text.append(ALPHANUMERICS.charAt(i)));
        return text.toString();
    }

    private static BigInteger randomInteger(Arguments in) throws EvaluationException {
        BigInteger max = in.integer(0);
        if (max.signum() <= 0) {
            throw in.failure("argument 1 must be at least 1");
        }
        return new BigInteger(max.bitLength() + Long.SIZE, ThreadLocalRandom.current())
                .mod(max)
                .add(BigInteger.ONE);
    }
}
