package sluice.expr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.setting.Problem;

/** A compiled expression. */
public final class Expression {
    private final String source;
    private final Term root;
    private final List<Variable> variables;
    private final Set<String> roots;

    Expression(String source, Term root, List<Variable> variables) {
        this.variables = variables;
        this.roots = variables.stream().map(variable -> variable.path().get(0)).collect(Collectors.toSet());
        this.source = source;
        this.root = root;
    }

    /** @throws IllegalArgumentException with the cause and its position, if it is not valid */
    public static Expression compile(String source) {
        return Parser.parse(source);
    }

    /** The first key of each variable that it names: {@code payload} for {@code payload.a.b}. */
    public Set<String> variables() {
        return roots;
    }

    /** Whether it names a key straight under a variable, as {@code payload.a} does and {@code payload[0].a} does not. */
    public boolean readsKeyOf(String name) {
        return variables.stream()
                .anyMatch(variable ->
                        variable.path().size() > 1 && variable.path().get(0).equals(name));
    }

    /**
     * For an expression that sees only a message and its payload.
     *
     * @throws IllegalArgumentException as {@link #checkVariables(List)} does
     */
    public Expression checkVariables() {
        return checkVariables(List.of("message", "payload"));
    }

    /**
     * Refuses a variable that no message can have. Left alone, a misspelt one would be missing from every message.
     *
     * @param known the first keys that its variables may have
     * @throws IllegalArgumentException with the variable's position and the nearest name
     */
    public Expression checkVariables(List<String> known) {
        for (Variable variable : variables) {
            String problem = VariableNames.problemWith(variable.path(), known);
            if (problem != null) {
                throw Parser.error(source, variable.position(), Problem.UNKNOWN_VARIABLE.with(problem));
            }
        }
        return this;
    }

    /** The result as text. Different bytes always give different text, even where they are not UTF-8. */
    public String render(MessageScope scope) throws EvaluationException {
        return Values.render(root.evaluate(new Evaluation(scope, scope.bindings())));
    }

    /** As {@link #render(MessageScope)}, with the fields of an object as the only variables. */
    public String render(JsonNode bindings) throws EvaluationException {
        return Values.render(root.evaluate(new Evaluation(null, bindings)));
    }

    /**
     * The result with its type: a missing node if it is unbound or undefined, else null, text, binary (a string that is
     * not UTF-8), an integer, a decimal, a boolean, an array or an object. The caller must not change it.
     *
     * @throws EvaluationException also if it reads a payload, or a field, that is not JSON
     */
    public JsonNode evaluate(MessageScope scope) throws EvaluationException {
        return typed(new Evaluation(scope, scope.bindings()));
    }

    /** As {@link #evaluate(MessageScope)}, with the fields of an object as the only variables. */
    public JsonNode evaluate(JsonNode bindings) throws EvaluationException {
        return typed(new Evaluation(null, bindings));
    }

    /**
     * Whether the result is true. One that is missing or empty is not.
     *
     * @throws EvaluationException also if the result is neither true nor false, or the payload cannot be read
     */
    public boolean test(MessageScope scope) throws EvaluationException {
        return Operands.truth(root, new Evaluation(scope, scope.bindings()));
    }

    private JsonNode typed(Evaluation run) throws EvaluationException {
        try {
            return JsonValues.toJson(root.read(run));
        } catch (EvaluationException e) {
            if (e.isUnbound() && !e.isUnreadable()) {
                return MissingNode.getInstance();
            }
            throw e;
        }
    }

    /** The source, as the user wrote it. */
    @Override
    public String toString() {
        return source;
    }
}
