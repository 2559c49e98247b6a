package sluice.expr;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows a value's first {@code [}, as in {@code payload.readings[0].value}: array items and object keys. */
record Selection(String written, Term base, List<Step> steps) implements Term {
    /** @param index null if the step is an object's key */
    record Step(@Nullable Term index, String key) {}

    @Override
    public Object evaluate(Evaluation run) throws EvaluationException {
        Object value = read(run);
        return value == Values.Nothing.NULL ? "" : value;
    }

    /** A variable's JSON is followed as it is, so that one item does not cost the whole array. */
    @Override
    public Object read(Evaluation run) throws EvaluationException {
        JsonNode node = base instanceof Variable variable ? variable.json(run) : JsonValues.toJson(base.evaluate(run));
        for (Step step : steps) {
            node = step.index() == null
                    ? node.path(step.key())
                    : node.path(position(step.index().evaluate(run)));
        }
        if (node.isMissingNode()) {
            throw EvaluationException.unbound(written);
        }
        Object value = JsonValues.fromJson(node, run);
        run.payFor(value);
        return value;
    }

    private static int position(Object index) throws EvaluationException {
        Number number = Operands.number(index);
        BigDecimal value = number == null ? null : Values.decimal(number);
        if (value == null || value.signum() < 0 || value.stripTrailingZeros().scale() > 0) {
            throw new EvaluationException("an index is a whole number from 0, not " + Operands.describe(index));
        }
        return value.min(BigDecimal.valueOf(Integer.MAX_VALUE)).intValue();
    }
}
