package sluice.auth;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.message.TopicFilter;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The access rules of API keys. A key that none names is held only by its role; one that has an allow rule gets nothing else. */
public final class KeyRules {
    static final KeyRules NONE = new KeyRules(List.of(), true);

    private final Map<String, List<KeyRule>> byKey;
    private final boolean allowUnmatched;

    KeyRules(List<KeyRule> rules, boolean allowUnmatched) {
        this.byKey = rules.stream().collect(Collectors.groupingBy(KeyRule::key));
        this.allowUnmatched = allowUnmatched;
    }

    /** @throws Refusal if the key may not publish on one of the topics */
    public void checkPublish(String key, Stream<String> topics) {
        TopicRules rules = rulesOf(key, KeyRule::isAboutPublishing);
        topics.filter(topic -> !rules.allows(topic)).findFirst().ifPresent(topic -> {
            throw forbidden(key, "publish to " + Text.quote(topic) + ". Nothing was published");
        });
    }

    /** @throws Refusal if the key may not take or settle the messages of this group */
    public void checkConsume(String key, String queue, TopicFilter filter, String group) {
        if (!rulesOf(key, rule -> rule.isAboutConsuming(queue, group)).allowsAll(filter)) {
            throw forbidden(key, "consume from the group " + Text.quote(group) + " of " + Text.quote(queue));
        }
    }

    private TopicRules rulesOf(String key, Predicate<KeyRule> applies) {
        List<KeyRule> own = byKey.get(key);
        return own == null
                ? TopicRules.EVERYTHING
                : TopicRules.of(
                        own.stream().filter(applies).map(KeyRule::topics).toList(),
                        allowUnmatched
                                && own.stream().noneMatch(rule -> rule.topics().allow()));
    }

    /** A rule may outlast its key, so that a reload can revoke one. A misspelled name, though, would leave a key free. */
    void checkNames(Set<String> keys) {
        List<String> free = keys.stream().filter(key -> !byKey.containsKey(key)).toList();
        byKey.forEach((name, rules) -> {
            String hint = keys.contains(name) ? "" : Text.didYouMean(name, free);
            if (!hint.isEmpty()) {
                throw Refusal.badField(rules.get(0).path(), "there is no key " + Text.quote(name) + "." + hint);
            }
        });
    }

    private static Refusal forbidden(String key, String what) {
        return new Refusal(
                Refusal.Code.FORBIDDEN, "The access rules do not let the key " + Text.quote(key) + " " + what + ".");
    }
}
