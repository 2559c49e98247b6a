package sluice.auth;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.message.TopicFilter;
import sluice.setting.Text;

/**
 * Reads the topic and the names of an access rule. Other brokers' placeholders, wildcards and patterns are valid as
 * plain text, where they would match nothing, so each is an {@link IllegalArgumentException} that gives our form.
 */
final class AclSyntax {
    static final String ANYONE = "*";
    private static final String EXACT = "eq ";
    static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(clientid|username)}");

    /** Such as %c, %u, {client_id}, $username or &lt;clientid&gt;. A percent-encoded byte such as %c3 is none. */
    private static final Pattern FOREIGN_PLACEHOLDER =
            Pattern.compile("%[cuCUdm](?![0-9A-Za-z])|(?i:[{<$%]\\s*(?:client[-_ ]?id|user[-_ ]?name|user)\\b}?>?)");

    private static final Pattern FOREIGN_KEYWORD =
            Pattern.compile("^(?:topic|pattern|read|write|readwrite|deny) \\S*[/#+]");
    private static final Pattern SUBSCRIPTION_PREFIX = Pattern.compile("^\\$(?:queue|q|share)/");
    private static final Pattern NAME_PATTERN = Pattern.compile("\\*|^\\^|^re:|^\\$all$|^[#+]$|\\$\\{");

    private AclSyntax() {}

    /** After {@code eq}, wildcards and placeholders stand for themselves. */
    static TopicRules.Rule rule(boolean allow, String topic) {
        if (!topic.startsWith(EXACT)) {
            return new TopicRules.Rule(allow, levelsOf(topic));
        }
        String exact = topic.substring(EXACT.length()).strip();
        if (SUBSCRIPTION_PREFIX.matcher(exact).find()) {
            throw bad(topic, "would never match. Name the filter of the queue or subscription.");
        }
        return new TopicRules.Rule(allow, TopicFilter.parse(exact).levels(), true);
    }

    private static List<String> levelsOf(String topic) {
        String literal = PLACEHOLDER.matcher(topic).replaceAll("_");
        Matcher foreign = FOREIGN_PLACEHOLDER.matcher(literal);
        if (literal.contains("${")) {
            throw bad(topic, "has an unknown placeholder. Use ${clientid} or ${username}.");
        }
        if (foreign.find()) {
            throw bad(
                    topic,
                    "has another broker's placeholder, which would be taken as plain text. " + advice(foreign.group()));
        }
        if (SUBSCRIPTION_PREFIX.matcher(topic).find()) {
            throw bad(
                    topic,
                    "would never match: rules are about the topics of messages. Name the filter of the queue or subscription.");
        }
        if (FOREIGN_KEYWORD.matcher(topic).find()) {
            throw bad(topic, "starts with another broker's keyword. Give the topic filter alone.");
        }
        if (!topic.equals(topic.strip())) {
            throw bad(topic, "has a space at one end, which a topic would need too. Remove it.");
        }
        if (topic.contains("*") || topic.equals(">") || topic.endsWith("/>")) {
            throw bad(
                    topic,
                    "has another broker's wildcard, which would be taken as plain text. Write + for one level and # for the rest.");
        }
        return TopicFilter.parse(topic).levels();
    }

    private static String advice(String placeholder) {
        String word = placeholder.toLowerCase(Locale.ROOT);
        if (placeholder.equals("%c") || word.contains("client")) {
            return "Write ${clientid}.";
        }
        return word.contains("u") ? "Write ${username}." : "There are only ${clientid} and ${username}.";
    }

    static String name(String name) {
        if (!name.equals(ANYONE)
                && (!name.equals(name.strip())
                        || NAME_PATTERN.matcher(name).find()
                        || FOREIGN_PLACEHOLDER.matcher(name).find())) {
            throw bad(name, "would be taken as plain text. Give one exact name, or * alone for anyone.");
        }
        return name;
    }

    private static IllegalArgumentException bad(String written, String problem) {
        return new IllegalArgumentException(Text.quote(written) + " " + problem);
    }
}
