package sluice.auth;

import static sluice.auth.AclSyntax.ANYONE;
import static sluice.auth.AclSyntax.PLACEHOLDER;

import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import sluice.message.TopicFilter;
import sluice.setting.Fields;

/**
 * One entry of {@code auth.acl}. Whatever is doubtful about a client counts against it: a user name that no password
 * proved, or a value that cannot stand in one topic level, never earns an allow and never escapes a deny.
 */
record AclRule(String username, String clientId, List<Subnet> subnets, Acl.Action action, TopicRules.Rule template) {
    static AclRule parse(Fields in) {
        boolean allow =
                in.parsed("permission", word -> Fields.constant(Acl.Permission.class, word)) == Acl.Permission.ALLOW;
        AclRule rule = new AclRule(
                in.has("username") ? in.parsed("username", AclSyntax::name) : ANYONE,
                in.has("clientid") ? in.parsed("clientid", AclSyntax::name) : ANYONE,
                in.list("ipaddr", Subnet::parse),
                in.choice("action", Acl.Action.ALL),
                in.parsed("topic", topic -> AclSyntax.rule(allow, topic)));
        if (in.has("queue") || in.has("group")) {
            throw in.bad(
                    "api_key",
                    "is required with queue or group. For an MQTT client, name the queue's filter as the topic.");
        }
        in.finish();
        if (in.has("ipaddr") && rule.subnets.isEmpty()) {
            throw in.bad("ipaddr", "is an empty list. Name an address, or remove it.");
        }
        if (rule.action == Acl.Action.PUBLISH && rule.template.isAboutOneFilter()) {
            throw in.bad("topic", "would never match, since no message has a wildcard in its topic. Remove eq.");
        }
        if (rule.clientId.isEmpty()) {
            throw in.bad("clientid", "is empty, and every client has an id. Give one exact name, or * for anyone.");
        }
        if (allow && rule.username.isEmpty()) {
            throw in.bad(
                    "username",
                    "is empty, so this allow rule would never match. Write * to include anonymous clients.");
        }
        return rule;
    }

    /** Whether this rule matches every client, action and topic that a later one does. */
    boolean covers(AclRule later) {
        return (action == Acl.Action.ALL || action == later.action)
                && (clientId.equals(ANYONE) || clientId.equals(later.clientId))
                && (username.equals(ANYONE) || username.equals(later.username))
                && (subnets.isEmpty() || subnets.equals(later.subnets))
                && (template.exact()
                        ? later.template.exact() && template.levels().equals(later.template.levels())
                        : !later.template.exact())
                && TopicRules.of(List.of(new TopicRules.Rule(true, template.levels())), false)
                        .allowsAll(TopicFilter.parse(String.join("/", later.template.levels())));
    }

    boolean appliesTo(Identity client, Acl.Action wanted) {
        return (action == Acl.Action.ALL || action == wanted)
                && !(wanted == Acl.Action.PUBLISH && template.isAboutOneFilter())
                && (clientId.equals(ANYONE) || clientId.equals(client.clientId()))
                && (username.equals(ANYONE)
                        || (username.equals(client.username()) && (client.verified() || !template.allow())))
                && matchesHost(client.host())
                && (!template.allow() || firstUnusableLevel(client) < 0);
    }

    private boolean matchesHost(String host) {
        if (subnets.isEmpty()) {
            return true;
        }
        byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
        return address == null ? !template.allow() : subnets.stream().anyMatch(subnet -> subnet.contains(address));
    }

    /** A deny whose placeholder cannot be filled covers everything from that level on. */
    TopicRules.Rule filledInFor(Identity client) {
        if (template.exact()) {
            return template;
        }
        int unusable = firstUnusableLevel(client);
        if (unusable == 0) {
            return new TopicRules.Rule(template.allow(), List.of()); // "#" would leave out the topics that start with $
        }
        List<String> levels = new ArrayList<>();
        for (String level : unusable < 0 ? template.levels() : template.levels().subList(0, unusable)) {
            levels.add(PLACEHOLDER
                    .matcher(level)
                    .replaceAll(found -> Matcher.quoteReplacement(valueOf(found.group(1), client))));
        }
        if (unusable >= 0) {
            levels.add(TopicRules.THE_REST);
        }
        return levels.equals(template.levels()) ? template : new TopicRules.Rule(template.allow(), List.copyOf(levels));
    }

    private int firstUnusableLevel(Identity client) {
        for (int i = 0; !template.exact() && i < template.levels().size(); i++) {
            Matcher placeholder = PLACEHOLDER.matcher(template.levels().get(i));
            while (placeholder.find()) {
                String value = valueOf(placeholder.group(1), client);
                boolean reachesSystemTopics = i == 0 && placeholder.start() == 0 && value.startsWith("$");
                if (value.isEmpty()
                        || reachesSystemTopics
                        || value.chars().anyMatch(c -> c == '/' || c == '+' || c == '#')) {
                    return i;
                }
            }
        }
        return -1;
    }

    private static String valueOf(String placeholder, Identity client) {
        if (placeholder.equals("clientid")) {
            return client.clientId();
        }
        return client.verified() ? client.username() : "";
    }
}
