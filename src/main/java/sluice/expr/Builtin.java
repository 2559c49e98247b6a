package sluice.expr;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import sluice.setting.Fields;

/**
 * A function that expressions can call.
 *
 * @param lazy whether it evaluates its arguments itself, as it needs them
 * @param literalParsers by argument index, what to make of a literal string when compiling, so that a bad one is refused then
 */
record Builtin(
        String name,
        int minArguments,
        int maxArguments,
        Body body,
        boolean lazy,
        Map<Integer, Function<String, Object>> literalParsers) {
    static final int ANY_NUMBER = Integer.MAX_VALUE;

    interface Body {
        Object apply(Arguments in) throws EvaluationException;
    }

    static Builtin of(String name, int arguments, Body body) {
        return of(name, arguments, arguments, body);
    }

    static Builtin of(String name, int minArguments, int maxArguments, Body body) {
        return new Builtin(name, minArguments, maxArguments, body, false, Map.of());
    }

    Builtin lazily() {
        return new Builtin(name, minArguments, maxArguments, body, true, literalParsers);
    }

    Builtin withRegexAt(int index) {
        return withLiteralAt(index, Regex::compile);
    }

    Builtin withLiteralAt(int index, Function<String, Object> parser) {
        Map<Integer, Function<String, Object>> parsers = new HashMap<>(literalParsers);
        parsers.put(index, parser);
        return new Builtin(name, minArguments, maxArguments, body, lazy, parsers);
    }

    <E extends Enum<E>> Builtin withChoiceAt(int index, Class<E> type) {
        return withLiteralAt(index, word -> Fields.constant(type, Bytes.render(word)));
    }

    /** Such as "2 to 4 arguments". */
    String arity() {
        if (maxArguments == ANY_NUMBER) {
            return minArguments + " or more arguments";
        }
        String count = minArguments == maxArguments ? "" + minArguments : minArguments + " to " + maxArguments;
        return count + (maxArguments == 1 ? " argument" : " arguments");
    }
}
