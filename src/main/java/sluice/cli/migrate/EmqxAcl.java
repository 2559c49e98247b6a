package sluice.cli.migrate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.cli.migrate.ErlangTerms.Atom;
import sluice.cli.migrate.ErlangTerms.Tuple;
import sluice.setting.Json;

/** Converts the rules of EMQX's {@code acl.conf}. In both servers the first rule that matches decides. */
final class EmqxAcl {
    private static final int MAX_ALTERNATIVES = 1000;

    /** The last rule of the file that EMQX 6 ships. */
    private static final List<Object> ALLOW_IF_LEGACY =
            List.of(new Atom("allow"), new Tuple(List.of(new Atom("security_profile"), new Atom("legacy"))));

    /** A regular expression that matches one name alone. */
    private static final Pattern ONE_NAME = Pattern.compile("\\^((?:[\\w@:-]|\\\\[.-])++)\\$");

    private EmqxAcl() {}

    /** Returns {@code allow} or {@code deny} if a rule for everyone and everything ends the list, else null. */
    static @Nullable String convert(Path file, Conversion out) {
        for (ErlangTerms.Term term : ErlangTerms.read(file)) {
            String place = file + ":" + term.line();
            List<Object> rule = term.value() instanceof Tuple tuple ? tuple.items() : List.of();
            if (rule.equals(ALLOW_IF_LEGACY)) {
                out.note(
                        place,
                        "this rule allows everything, as under EMQX's default security profile. If yours is hardened, remove it.");
                return "allow";
            }
            String permission = rule.isEmpty() ? "" : atom(rule.get(0));
            try {
                check(
                        permission.matches("allow|deny")
                                && (rule.size() == 4
                                        || (rule.size() == 2
                                                && atom(rule.get(1)).equals("all"))),
                        "a rule of this form");
                if (rule.size() == 2) {
                    return permission;
                }
                String action = atom(rule.get(2)).replace("pubsub", "all");
                check(action.matches("publish|subscribe|all"), "a rule that depends on the QoS or the retain flag");
                for (ObjectNode who : clients(rule.get(1))) {
                    for (String topic : topics(rule.get(3))) {
                        // Sluice judges a delayed message by the topic that it is for, so such a rule would never
                        // match.
                        check(
                                permission.equals("allow") || !topic.matches("(eq )?\\$delayed/.*"),
                                "a rule that denies delaying a message");
                        out.rules.add(new Conversion.Rule(
                                place,
                                who.deepCopy()
                                        .put("permission", permission)
                                        .put("action", action)
                                        .put("topic", topic)));
                    }
                }
            } catch (IllegalArgumentException e) {
                out.errors.add(place + ": " + e.getMessage() + " cannot be carried over. Rewrite or remove it.");
            }
        }
        return null;
    }

    /** Each is one way to match, as the fields of a rule. */
    private static List<ObjectNode> clients(Object who) {
        if (atom(who).equals("all")) {
            return List.of(Json.object());
        }
        List<Object> pair = who instanceof Tuple tuple ? tuple.items() : List.of();
        check(pair.size() == 2, "a rule for such clients");
        Object value = pair.get(1);
        return switch (atom(pair.get(0))) {
            case "user", "username" -> List.of(Json.object().put("username", name(value)));
            case "client", "clientid" -> List.of(Json.object().put("clientid", name(value)));
            case "ipaddr" -> List.of(Json.object().put("ipaddr", name(value)));
            case "ipaddrs" ->
                list(value).stream()
                        .map(each -> Json.object().put("ipaddr", name(each)))
                        .toList();
            case "or" ->
                list(value).stream().flatMap(each -> clients(each).stream()).toList();
            case "and" -> list(value).stream().map(EmqxAcl::clients).reduce(List.of(Json.object()), EmqxAcl::both);
            default -> throw new IllegalArgumentException("a rule for such clients");
        };
    }

    private static List<ObjectNode> both(List<ObjectNode> first, List<ObjectNode> second) {
        check(
                (long) first.size() * second.size() <= MAX_ALTERNATIVES,
                "a rule with over " + MAX_ALTERNATIVES + " alternatives");
        return first.stream()
                .flatMap(one -> second.stream().map(other -> {
                    check(
                            other.propertyStream().noneMatch(field -> one.has(field.getKey())),
                            "a rule with two conditions on one field");
                    return one.deepCopy().<ObjectNode>setAll(other);
                }))
                .toList();
    }

    private static List<String> topics(Object topics) {
        return list(topics).stream()
                .map(topic -> topic instanceof Tuple exact
                                && exact.items().size() == 2
                                && atom(exact.items().get(0)).equals("eq")
                        ? "eq " + string(exact.items().get(1))
                        : string(topic))
                .toList();
    }

    /** To Sluice, a lone star would mean anyone. */
    private static String name(Object value) {
        if (value instanceof Tuple pattern
                && pattern.items().size() == 2
                && atom(pattern.items().get(0)).equals("re")) {
            Matcher one = ONE_NAME.matcher(String.valueOf(pattern.items().get(1)));
            if (one.matches()) {
                return one.group(1).replace("\\", "");
            }
        }
        check(value instanceof String text && !text.equals("*"), "a rule with a pattern as a name");
        return string(value);
    }

    private static String string(Object value) {
        check(value instanceof String, "a rule with such a topic");
        return (String) value;
    }

    private static List<?> list(Object value) {
        check(value instanceof List, "a rule without a list where one belongs");
        return (List<?>) value;
    }

    private static String atom(Object value) {
        return value instanceof Atom atom ? atom.name() : "";
    }

    private static void check(boolean holds, String what) {
        if (!holds) {
            throw new IllegalArgumentException(what);
        }
    }
}
