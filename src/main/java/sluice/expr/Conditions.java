package sluice.expr;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The operators that give true or false. */
final class Conditions {
    private Conditions() {}

    /** @param operator one of {@code = != < <= > >=} */
    record Comparison(Term left, String operator, Term right) implements Term {
        @Override
        public Boolean evaluate(Evaluation run) throws EvaluationException {
            Object a = Operands.present(left, run);
            Object b = Operands.present(right, run);
            if (a == null || b == null) {
                return false;
            }
            if (operator.equals("=") || operator.equals("!=")) {
                return equal(a, b) == operator.equals("=");
            }
            // Devices write an empty string for a reading that they lack.
            if (a.equals("") || b.equals("")) {
                return false;
            }
            int order = order(a, b);
            return order == 0 ? operator.endsWith("=") : operator.startsWith(order < 0 ? "<" : ">");
        }
    }

    /** @param wanted false for {@code not in} */
    record Membership(Term sought, Term array, boolean wanted) implements Term {
        @Override
        public Boolean evaluate(Evaluation run) throws EvaluationException {
            Object value = Operands.present(sought, run);
            List<? extends Term> items = value == null ? null : items(run);
            if (value == null || items == null) {
                return false;
            }
            for (Term term : items) {
                Object item = Operands.present(term, run);
                run.payFor(value);
                if (item != null && equal(value, item)) {
                    return wanted;
                }
            }
            return !wanted;
        }

        /** Null if the array is missing. A written array stays as terms, so that one missing item hides no other. */
        private @Nullable List<? extends Term> items(Evaluation run) throws EvaluationException {
            if (array instanceof Term.Array written) {
                return written.items();
            }
            Object value = Operands.present(array, run);
            if (value instanceof List<?> items) {
                return items.stream().map(Term.Literal::new).toList();
            }
            if (value != null) {
                throw new EvaluationException("in needs an array, but is given " + Operands.describe(value));
            }
            return null;
        }
    }

    /**
     * {@code and} or {@code or}. A part that fails matters only if no other part decides, so their order does not.
     *
     * @param deciding the value of a part that settles the whole: true for {@code or}
     */
    record Junction(boolean deciding, List<Term> parts) implements Term {
        @Override
        public Boolean evaluate(Evaluation run) throws EvaluationException {
            EvaluationException failure = null;
            for (Term part : parts) {
                try {
                    if (Operands.truth(part, run) == deciding) {
                        return deciding;
                    }
                } catch (EvaluationException e) {
                    failure = failure == null ? e : failure;
                }
            }
            if (failure != null) {
                throw failure;
            }
            return !deciding;
        }
    }

    record Negation(Term operand) implements Term {
        @Override
        public Boolean evaluate(Evaluation run) throws EvaluationException {
            return !Operands.truth(operand, run);
        }
    }

    private static boolean equal(Object a, Object b) throws EvaluationException {
        if (a instanceof List || a instanceof Map || b instanceof List || b instanceof Map) {
            throw incomparable(a, b);
        }
        if (a instanceof Boolean || b instanceof Boolean) {
            return Objects.equals(LogicFunctions.truthOf(a), LogicFunctions.truthOf(b));
        }
        Number x = Operands.number(a);
        Number y = Operands.number(b);
        return (x != null && y != null) ? Values.decimal(x).compareTo(Values.decimal(y)) == 0 : a.equals(b);
    }

    private static int order(Object a, Object b) throws EvaluationException {
        Number x = Operands.number(a);
        Number y = Operands.number(b);
        if (x != null && y != null) {
            return Values.decimal(x).compareTo(Values.decimal(y));
        }
        if (a instanceof String one && b instanceof String other) {
            return one.compareTo(other);
        }
        throw incomparable(a, b);
    }

    private static EvaluationException incomparable(Object a, Object b) {
        return new EvaluationException(Operands.describe(a) + " cannot be compared with " + Operands.describe(b));
    }
}
