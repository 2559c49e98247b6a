package sluice.auth;

import static sluice.auth.AclSyntax.ANYONE;

import java.util.List;
import sluice.setting.Fields;
import sluice.setting.Text;

/** An entry of {@code auth.acl} that names an API key. It is about either topics or a queue's groups. */
record KeyRule(String path, String key, Acl.Action action, String queue, String group, TopicRules.Rule topics) {
    static KeyRule parse(Fields in) {
        boolean allow =
                in.parsed("permission", word -> Fields.constant(Acl.Permission.class, word)) == Acl.Permission.ALLOW;
        boolean ofQueue = in.has("queue");
        if (ofQueue == in.has("topic") || (in.has("group") && !ofQueue)) {
            throw in.bad("api_key", "needs either a topic, or a queue and perhaps a group.");
        }
        KeyRule rule = new KeyRule(
                in.pathOf("api_key"),
                in.parsed("api_key", AclSyntax::name),
                in.choice("action", ofQueue ? Acl.Action.SUBSCRIBE : Acl.Action.ALL),
                ofQueue ? in.parsed("queue", KeyRule::name) : ANYONE,
                in.has("group") ? in.parsed("group", KeyRule::name) : ANYONE,
                ofQueue
                        ? new TopicRules.Rule(allow, List.of())
                        : in.parsed("topic", topic -> AclSyntax.rule(allow, topic)));
        in.finish();
        if (rule.key.isEmpty() || rule.key.equals(ANYONE)) {
            throw in.bad("api_key", "must be the name of one key.");
        }
        if (ofQueue && rule.action != Acl.Action.SUBSCRIBE) {
            throw in.bad("action", "must be subscribe in a rule for a queue. Messages are published to topics.");
        }
        if (!ofQueue
                && !rule.topics.exact()
                && AclSyntax.PLACEHOLDER.matcher(in.text("topic")).find()) {
            throw in.bad("topic", "has a placeholder, and an API key has no client id or user name.");
        }
        return rule;
    }

    private static String name(String name) {
        if (!name.equals(ANYONE) && !name.matches("[^\\s*+#/,]+")) {
            throw new IllegalArgumentException(
                    Text.quote(name) + " would never match. Give one exact name, or * alone for any.");
        }
        return name;
    }

    boolean isAboutPublishing() {
        return action != Acl.Action.SUBSCRIBE && !topics.isAboutOneFilter();
    }

    boolean isAboutConsuming(String queueName, String groupName) {
        return action != Acl.Action.PUBLISH
                && (queue.equals(ANYONE) || queue.equals(queueName))
                && (group.equals(ANYONE) || group.equals(groupName));
    }
}
