package sluice.expr;

import java.util.ArrayList;
import java.util.List;
import sluice.setting.Text;

/** A node of a compiled expression. It evaluates to one of the {@link Values}. */
interface Term {
    Object evaluate(Evaluation run) throws EvaluationException;

    /** As {@link #evaluate}, but a JSON null stays one and does not become the empty string. */
    default Object read(Evaluation run) throws EvaluationException {
        return evaluate(run);
    }

    record Literal(Object value) implements Term {
        @Override
        public Object evaluate(Evaluation run) {
            return value;
        }
    }

    record Array(List<Term> items) implements Term {
        @Override
        public List<Object> evaluate(Evaluation run) throws EvaluationException {
            List<Object> values = new ArrayList<>(items.size());
            for (Term item : items) {
                values.add(item.evaluate(run));
            }
            return values;
        }
    }

    record Call(Builtin function, List<Term> arguments) implements Term {
        @Override
        public Object evaluate(Evaluation run) throws EvaluationException {
            Arguments given = new Arguments(function, arguments, run);
            try {
                Object result = function.body().apply(given);
                run.payFor(result);
                return result;
            } catch (RuntimeException e) { // such as bad Base64: no message may stop the thread that all others share
                throw given.failure(Text.cut(String.valueOf(e.getMessage()), 200));
            }
        }
    }
}
