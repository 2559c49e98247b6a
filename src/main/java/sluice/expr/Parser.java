package sluice.expr;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Wording;

/** Turns source into {@link Term}s, and refuses whatever can be seen to be wrong before any message arrives. */
final class Parser {
    static final int MAX_CHARS = 4096;
    static final int MAX_DEPTH = 32;

    private static final Pattern SPACE = Pattern.compile("[ \t\r\n\uFEFF]+");
    private static final Pattern NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+(e[+-]?\\d+)?)?");
    private static final Pattern NAME = Pattern.compile("[A-Za-z][\\w.-]*");
    private static final Pattern MORE_KEYS = Pattern.compile("\\.[\\w.-]*");
    private static final Pattern OR = keyword("or");
    private static final Pattern AND = keyword("and");
    private static final Pattern IN = keyword("(?:not[ \t\r\n]+)?in");
    /** Variform has no reserved words, so a {@code not} with nothing after it is a variable. */
    private static final Pattern NOT = keyword("not(?!\\s*(?:[,)\\]]|$))");

    private static final Pattern COMPARISON = Pattern.compile("!=|<=|>=|<(?!>)|>|=(?!=)");
    private static final Pattern OTHER_SPELLING = Pattern.compile("==|<>|&|\\||!|(?:AND|OR|NOT|IN)\\b");
    static final Map<String, Builtin> FUNCTIONS = Stream.of(
                    LogicFunctions.all(),
                    TextFunctions.all(),
                    SearchFunctions.all(),
                    EncodingFunctions.all(),
                    DecodingFunctions.all(),
                    CollectionFunctions.all())
            .flatMap(List::stream)
            .collect(Collectors.toMap(Builtin::name, function -> function));

    /** @param grouped whether it is one pair of parentheses and what they hold */
    private record Placed(Term term, int position, boolean grouped) {
        Placed(Term term, int position) {
            this(term, position, false);
        }
    }

    private final String source;
    private final List<Variable> variables = new ArrayList<>();
    private int position;

    private Parser(String source) {
        this.source = source;
    }

    private static Pattern keyword(String word) {
        return Pattern.compile(word + "(?![\\w.-])");
    }

    static Expression parse(String source) {
        if (source.length() > MAX_CHARS) {
            throw Problem.EXPRESSION_TOO_LONG.exception(source.length(), MAX_CHARS);
        }
        Parser parser = new Parser(source);
        Placed root = parser.expression(0);
        if (root.term() instanceof Term.Array) {
            throw parser.error(root.position(), "an array can only be an argument. Join it with concat([...]).");
        }
        if (parser.position < source.length()) {
            throw parser.unexpected("the end");
        }
        return new Expression(source, root.term(), List.copyOf(parser.variables));
    }

    private Placed expression(int depth) {
        return junction(OR, () -> junction(AND, () -> negation(depth)));
    }

    private Placed junction(Pattern word, Supplier<Placed> part) {
        Placed first = part.get();
        List<Term> parts = new ArrayList<>(List.of(first.term()));
        while (take(word)) {
            parts.add(part.get().term());
        }
        return parts.size() == 1
                ? first
                : new Placed(new Conditions.Junction(word.equals(OR), parts), first.position());
    }

    private Placed negation(int depth) {
        int start = begin(depth);
        if (!take(NOT)) {
            return comparison(depth);
        }
        take(SPACE);
        Placed operand = negation(source.startsWith("(", position) ? depth : depth + 1);
        // Variform's function not(x) keeps its meaning, in which a missing x is not false.
        return new Placed(
                operand.grouped()
                        ? new Term.Call(requireNonNull(FUNCTIONS.get("not")), List.of(operand.term()))
                        : new Conditions.Negation(operand.term()),
                start);
    }

    private Placed comparison(int depth) {
        Placed left = sum(depth);
        int start = position;
        Term term;
        if (take(IN)) {
            boolean wanted = source.startsWith("in", start);
            Placed array = sum(depth);
            if (array.term() instanceof Term.Literal) {
                throw error(array.position(), "in needs an array, as in ['a', 'b'].");
            }
            term = new Conditions.Membership(left.term(), array.term(), wanted);
        } else if (take(COMPARISON)) {
            String operator = source.substring(start, position);
            term = new Conditions.Comparison(left.term(), operator, sum(depth).term());
        } else {
            return left;
        }
        int end = position;
        if (take(COMPARISON)) {
            throw error(end, "comparisons cannot be chained. Join them with and.");
        }
        return new Placed(term, left.position());
    }

    private Placed sum(int depth) {
        return arithmetic("+-", () -> arithmetic("*/%", () -> operand(depth)));
    }

    private Placed arithmetic(String operators, Supplier<Placed> operand) {
        Placed first = operand.get();
        List<Arithmetic.Step> steps = new ArrayList<>();
        while (position < source.length() && operators.indexOf(source.charAt(position)) >= 0) {
            char operator = source.charAt(position++);
            steps.add(new Arithmetic.Step(operator, operand.get().term()));
        }
        return steps.isEmpty() ? first : new Placed(new Arithmetic(first.term(), steps), first.position());
    }

    private Placed operand(int depth) {
        int start = begin(depth);
        Term term;
        if (atQuote()) {
            term = new Term.Literal(Bytes.of(quoted()));
        } else if (take('[')) {
            term = new Term.Array(list(']', depth).stream().map(Placed::term).toList());
        } else if (take('(')) {
            term = enclosed(')', depth).term();
        } else if (take(NUMBER)) {
            term = number(start);
        } else if (take('-')) {
            term = new Arithmetic(
                    new Term.Literal(BigInteger.ZERO),
                    List.of(new Arithmetic.Step('-', operand(depth + 1).term())));
        } else if (take(NAME)) {
            term = named(start, depth);
        } else {
            throw unexpected("a variable, a call, a string or a number");
        }
        boolean selects = source.startsWith("[", position);
        term = selects ? selection(term, start, depth) : term;
        take(SPACE);
        return new Placed(term, start, !selects && source.charAt(start) == '(');
    }

    /** Returns where the next term begins. */
    private int begin(int depth) {
        take(SPACE);
        if (depth > MAX_DEPTH) {
            throw error(position, "the expression is nested more than " + MAX_DEPTH + " deep.");
        }
        return position;
    }

    private Placed enclosed(char close, int depth) {
        Placed inner = expression(depth + 1);
        if (!take(close)) {
            throw unexpected(String.valueOf(close));
        }
        return inner;
    }

    private Term selection(Term base, int start, int depth) {
        List<Selection.Step> steps = new ArrayList<>();
        while (take('[')) {
            Placed index = enclosed(']', depth);
            if (index.term() instanceof Term.Literal literal
                    && !(literal.value() instanceof BigInteger number && number.signum() >= 0)) {
                throw error(
                        index.position(),
                        "an index is a whole number from 0. A key follows a dot, as in payload.'key'.");
            }
            steps.add(new Selection.Step(index.term(), ""));
            int keys = position;
            if (take(MORE_KEYS)) {
                path(keys).forEach(key -> steps.add(new Selection.Step(null, key)));
            }
        }
        return new Selection(source.substring(start, position), base, steps);
    }

    private Term number(int start) {
        String digits = source.substring(start, position);
        if (!digits.contains(".")) {
            return new Term.Literal(new BigInteger(digits));
        }
        double rough = Double.parseDouble(digits);
        if (Double.isInfinite(rough)) {
            throw error(start, "the number is too large.");
        }
        return new Term.Literal(rough == 0 ? new BigDecimal("0.0") : new BigDecimal(digits));
    }

    private Term named(int start, int depth) {
        String name = source.substring(start, position);
        List<String> path = path(start);
        String written = source.substring(start, position);
        take(SPACE);
        if (take('(')) {
            return call(written, start, depth);
        }
        if (name.equals("true") || name.equals("false")) {
            return new Term.Literal(Boolean.valueOf(name));
        }
        Variable variable = new Variable(written, path, start);
        variables.add(variable);
        return variable;
    }

    /** The keys that have been taken from a position on, and any quoted ones that follow them. */
    private List<String> path(int start) {
        List<String> path = keysIn(source.substring(start, position));
        while (source.charAt(position - 1) == '.' && atQuote()) {
            path.add(quoted());
            int more = position;
            if (take(MORE_KEYS)) {
                path.addAll(keysIn(source.substring(more, position)));
            }
        }
        return path;
    }

    private static List<String> keysIn(String dotted) {
        return Arrays.stream(dotted.split("\\.", -1))
                .filter(key -> !key.isEmpty())
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private Term call(String name, int start, int depth) {
        Builtin function = FUNCTIONS.get(name);
        if (function == null) {
            throw error(
                    start,
                    Problem.UNKNOWN_FUNCTION
                            .with(Text.quote(name))
                            .suggesting(name, new TreeSet<>(FUNCTIONS.keySet())));
        }
        take(SPACE);
        List<Placed> given = take(')') ? List.of() : list(')', depth);
        if (given.size() < function.minArguments() || given.size() > function.maxArguments()) {
            throw error(start, name + " takes " + function.arity() + ", but is given " + given.size() + ".");
        }
        return new Term.Call(
                function,
                IntStream.range(0, given.size())
                        .mapToObj(i ->
                                prepared(given.get(i), function.literalParsers().get(i)))
                        .toList());
    }

    private Term prepared(Placed argument, @Nullable Function<String, Object> parser) {
        if (parser != null
                && argument.term() instanceof Term.Literal literal
                && literal.value() instanceof String bytes) {
            try {
                return new Term.Literal(parser.apply(bytes));
            } catch (IllegalArgumentException e) {
                throw error(argument.position(), String.valueOf(e.getMessage()));
            }
        }
        return argument.term();
    }

    private List<Placed> list(char close, int depth) {
        List<Placed> items = new ArrayList<>();
        do {
            items.add(expression(depth + 1));
        } while (take(','));
        if (!take(close)) {
            throw unexpected("a comma or " + close);
        }
        return items;
    }

    private boolean atQuote() {
        return source.startsWith("'", position) || source.startsWith("\"", position);
    }

    private String quoted() {
        int start = position;
        int end = source.indexOf(source.charAt(start), start + 1);
        if (end < 0) {
            throw error(start, "the string is never closed.");
        }
        position = end + 1;
        return source.substring(start + 1, end);
    }

    private boolean take(char wanted) {
        boolean found = position < source.length() && source.charAt(position) == wanted;
        position += found ? 1 : 0;
        return found;
    }

    private boolean take(Pattern token) {
        Matcher matcher = token.matcher(source).region(position, source.length());
        boolean found = matcher.lookingAt();
        position = found ? matcher.end() : position;
        return found;
    }

    private IllegalArgumentException unexpected(String wanted) {
        if (position == source.length()) {
            return error(position, Problem.EXPRESSION_ENDS.with(wanted));
        }
        int found = source.codePointAt(position);
        String hint = "";
        if (found == '$') {
            hint = " Write a variable without ${...}, as in message.from.";
        } else if (OTHER_SPELLING
                .matcher(source)
                .region(position, source.length())
                .lookingAt()) {
            hint = " The operators are = != < <= > >= + - * / % and or not in.";
        } else if (source.substring(0, position).stripTrailing().endsWith("-")) {
            hint = " A - is part of a key, so subtraction needs a space before it.";
        } else if (Character.isLetter(found) && found > 0x7F) {
            hint = " Put a key that is not ASCII in quotes, as in payload.'key'.";
        }
        return error(position, Problem.UNEXPECTED_CHARACTER.with(wanted, Text.quote(Character.toString(found)), hint));
    }

    private IllegalArgumentException error(int at, String problem) {
        return error(at, Problem.EXPRESSION_SYNTAX.with(problem));
    }

    private IllegalArgumentException error(int at, Wording problem) {
        return error(source, at, problem);
    }

    static IllegalArgumentException error(String source, int at, Wording problem) {
        return Problem.BAD_EXPRESSION.exception(source.codePointCount(0, at) + 1, Text.quote(source), problem);
    }
}
