package sluice.auth;

import static sluice.auth.AclSyntax.ANYONE;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import sluice.setting.Fields;
import sluice.setting.Refusal;

/** Reads the {@code acl} of a token or an HTTP answer, in either of EMQX's forms. */
final class GrantedRules {
    static final int MAX_CHARS = 16 << 10;

    private GrantedRules() {}

    /** @throws Refusal if any of it is not understood */
    static List<AclRule> parse(JsonNode acl) {
        List<AclRule> rules = new ArrayList<>();
        if (acl.isMissingNode() || acl.isNull()) {
            return rules;
        }
        if (acl.toString().length() > MAX_CHARS) {
            throw Refusal.badField("acl", "is longer than " + MAX_CHARS + " characters.");
        }
        if (acl.isArray()) {
            for (int i = 0; i < acl.size(); i++) {
                addRule(new Fields(acl.get(i), "acl." + (i + 1)), rules);
            }
            return rules;
        }
        // The older form lists all that is allowed.
        Fields in = new Fields(acl, "acl");
        Map.of("pub", Acl.Action.PUBLISH, "sub", Acl.Action.SUBSCRIBE, "all", Acl.Action.ALL)
                .forEach((name, action) ->
                        rules.addAll(in.list(name, topic -> rule(action, AclSyntax.rule(true, topic)))));
        in.finish();
        rules.add(rule(Acl.Action.ALL, new TopicRules.Rule(false, List.of())));
        return rules;
    }

    /** Sluice's rules do not look at QoS or the retain flag. A rule for only some of those can deny, but never allow. */
    private static void addRule(Fields in, List<AclRule> rules) {
        boolean allow =
                in.parsed("permission", word -> Fields.constant(Acl.Permission.class, word)) == Acl.Permission.ALLOW;
        Acl.Action action = in.parsed("action", word -> Fields.constant(Acl.Action.class, word));
        TopicRules.Rule topics = in.parsed("topic", topic -> AclSyntax.rule(allow, topic));
        boolean everyQos = !in.has("qos") || in.list("qos", String::strip).containsAll(List.of("0", "1", "2"));
        boolean everyFlag = !in.has("retain") || in.is("retain", "all") || action == Acl.Action.SUBSCRIBE;
        in.finish();
        if (!allow || (everyQos && everyFlag)) {
            rules.add(rule(action, topics));
        }
    }

    private static AclRule rule(Acl.Action action, TopicRules.Rule topics) {
        return new AclRule(ANYONE, ANYONE, List.of(), action, topics);
    }
}
