package sluice.expr;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.List;

/** Operators of one precedence, applied from left to right. A list keeps a long sum from taking a deep stack. */
record Arithmetic(Term first, List<Step> steps) implements Term {
    /** @param operator one of {@code + - * / %} */
    record Step(char operator, Term operand) {}

    @Override
    public Object evaluate(Evaluation run) throws EvaluationException {
        Number result = number(first, steps.get(0).operator(), run);
        for (Step step : steps) {
            result = apply(result, step.operator(), number(step.operand(), step.operator(), run));
            run.payFor(result);
        }
        return result;
    }

    private static Number number(Term term, char operator, Evaluation run) throws EvaluationException {
        Object value = term.evaluate(run);
        if (value instanceof Values.Nothing || value.equals("")) {
            throw EvaluationException.undefined();
        }
        Number number = Operands.number(value);
        if (number == null) {
            throw new EvaluationException(operator + " needs numbers, but is given " + Operands.describe(value)
                    + (operator == '+' && value instanceof String ? ". Join text with concat" : ""));
        }
        limited(Values.decimal(number));
        return number;
    }

    private static Number apply(Number left, char operator, Number right) throws EvaluationException {
        BigDecimal a = Values.decimal(left);
        BigDecimal b = Values.decimal(right);
        if (b.signum() == 0 && (operator == '/' || operator == '%')) {
            throw new EvaluationException("it divides by zero");
        }
        BigDecimal result = limited(
                switch (operator) {
                    case '+' -> a.add(b);
                    case '-' -> a.subtract(b);
                    case '*' -> a.multiply(b);
                    case '/' -> quotient(a, b);
                    default -> a.remainder(b);
                });
        return left instanceof BigInteger && right instanceof BigInteger && result.scale() <= 0
                ? result.toBigInteger()
                : result;
    }

    private static BigDecimal quotient(BigDecimal a, BigDecimal b) {
        try {
            return a.divide(b);
        } catch (ArithmeticException neverEnds) {
            return a.divide(b, new MathContext(Math.max(MathContext.DECIMAL128.getPrecision(), a.precision() + 1)));
        }
    }

    private static BigDecimal limited(BigDecimal number) throws EvaluationException {
        if (Math.max(number.precision(), Math.max(number.scale(), number.precision() - number.scale()))
                > Operands.MAX_DIGITS) {
            throw new EvaluationException("a number has more than 1,000 digits");
        }
        return number;
    }
}
