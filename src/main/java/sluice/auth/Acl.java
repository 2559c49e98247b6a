package sluice.auth;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The access rules as configured. The first that matches decides. */
public final class Acl {
    enum Permission {
        ALLOW,
        DENY
    }

    enum Action {
        PUBLISH,
        SUBSCRIBE,
        ALL
    }

    /** By their place in the list, from 1. */
    private final Map<Integer, AclRule> rules;

    private final KeyRules keyRules;
    private final boolean allowUnmatched;

    private Acl(Map<Integer, AclRule> rules, KeyRules keyRules, boolean allowUnmatched) {
        this.rules = rules;
        this.keyRules = keyRules;
        this.allowUnmatched = allowUnmatched;
    }

    /** Reads {@code acl} and {@code no_match} of the {@code auth} block. */
    static Acl parse(Fields auth) {
        JsonNode written = auth.raw("acl");
        if (!written.isArray() && !written.isMissingNode()) {
            throw auth.bad("acl", "must be a list of rules, such as [{permission = deny, topic = \"secret/#\"}].");
        }
        Map<Integer, AclRule> rules = new LinkedHashMap<>();
        List<KeyRule> keyRules = new ArrayList<>();
        for (int i = 0; i < written.size(); i++) {
            Fields rule = new Fields(written.get(i), auth.pathOf("acl") + "." + (i + 1));
            if (rule.has("api_key")) {
                keyRules.add(KeyRule.parse(rule));
            } else {
                rules.put(i + 1, AclRule.parse(rule));
            }
        }
        boolean allowUnmatched = auth.choice("no_match", Permission.ALLOW) == Permission.ALLOW;
        refuseShadowed(rules, auth);
        if (allowUnmatched
                && !rules.isEmpty()
                && rules.values().stream().allMatch(rule -> rule.template().allow())) {
            throw auth.bad(
                    "acl",
                    "denies nothing: it has only allow rules, and what matches none is allowed too. Set auth.no_match = deny, or remove the rules.");
        }
        return new Acl(rules, new KeyRules(keyRules, allowUnmatched), allowUnmatched);
    }

    public KeyRules keyRules() {
        return keyRules;
    }

    /** Only the earlier rules for the same names or for anyone are compared, since a fleet may have a rule for each device. */
    private static void refuseShadowed(Map<Integer, AclRule> rules, Fields auth) {
        Map<List<Object>, List<Integer>> earlier = new HashMap<>();
        for (int i : rules.keySet()) {
            AclRule rule = requireNonNull(rules.get(i));
            boolean allow = rule.template().allow();
            for (String username : List.of(AclSyntax.ANYONE, rule.username())) {
                for (String clientId : List.of(AclSyntax.ANYONE, rule.clientId())) {
                    for (int opposite : earlier.getOrDefault(List.of(username, clientId, !allow), List.of())) {
                        if (requireNonNull(rules.get(opposite)).covers(rule)) {
                            throw auth.bad(
                                    "acl." + i,
                                    "would never apply, since rule " + opposite
                                            + " matches all that it does, and the first match decides. Move it above that rule, or remove it.");
                        }
                    }
                }
            }
            earlier.computeIfAbsent(List.of(rule.username(), rule.clientId(), allow), key -> new ArrayList<>())
                    .add(i);
        }
    }

    /**
     * A rule may name a user who is yet to be added, or who has been removed: refusing that would keep a reload from
     * revoking access. A name that differs from a user's only in letter case is a mistake, though, and so is a
     * word for everyone or a list of names.
     */
    void checkUserNames(Set<String> users) {
        Map<String, String> ignoringCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        users.forEach(user -> ignoringCase.put(user, user));
        for (int i : rules.keySet()) {
            String name = requireNonNull(rules.get(i)).username();
            if (!users.contains(name) && ignoringCase.containsKey(name)) {
                throw Refusal.badField(
                        "auth.acl." + i + ".username",
                        Text.quote(name) + " would never match, since letter case counts. The user is "
                                + Text.quote(ignoringCase.get(name)) + ".");
            }
            if (!users.contains(name) && name.matches("(?i)all|any|anyone|everyone|[^=]*,[^=]*")) {
                throw Refusal.badField(
                        "auth.acl." + i + ".username",
                        Text.quote(name) + " is not a user. Write one rule for each user, or * for anyone.");
            }
        }
    }

    /** What the rules come to for one client and one action, after those that its login granted. */
    TopicRules applyingTo(Identity client, Action action, List<AclRule> granted) {
        return TopicRules.of(
                Stream.concat(granted.stream(), rules.values().stream())
                        .filter(rule -> rule.appliesTo(client, action))
                        .map(rule -> rule.filledInFor(client))
                        .toList(),
                allowUnmatched);
    }
}
