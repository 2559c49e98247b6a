package sluice.auth;

import java.util.ArrayList;
import java.util.List;
import sluice.message.TopicFilter;
import sluice.message.Topics;

/** One client's rules for one action, with the placeholders filled in. Immutable. */
final class TopicRules {
    /**
     * @param levels of a topic filter; none to match every topic
     * @param exact whether it is about that very filter, and not the topics that it matches
     */
    record Rule(boolean allow, List<String> levels, boolean exact) {
        Rule(boolean allow, List<String> levels) {
            this(allow, levels, false);
        }

        /** Without a wildcard, an exact rule is like any other. */
        boolean isAboutOneFilter() {
            return exact && (levels.contains(ONE_LEVEL) || levels.contains(THE_REST));
        }
    }

    static final String THE_REST = "#";
    static final TopicRules NOTHING = new TopicRules(List.of(), false);

    private static final String ONE_LEVEL = "+";
    static final TopicRules EVERYTHING = new TopicRules(List.of(), true);

    private final List<Rule> rules;
    private final boolean allowUnmatched;

    private TopicRules(List<Rule> rules, boolean allowUnmatched) {
        this.rules = rules;
        this.allowUnmatched = allowUnmatched;
    }

    static TopicRules of(List<Rule> rules, boolean allowUnmatched) {
        if (rules.stream().allMatch(rule -> rule.allow() == allowUnmatched)) {
            return allowUnmatched ? EVERYTHING : NOTHING;
        }
        return new TopicRules(rules, allowUnmatched);
    }

    boolean allows(String topic) {
        return rules.isEmpty() ? allowUnmatched : allows(Topics.levels(topic));
    }

    boolean allowsSome(TopicFilter filter) {
        return forFilter(filter).decidesSome(filter.levels(), true);
    }

    boolean allowsAll(TopicFilter filter) {
        return !forFilter(filter).decidesSome(filter.levels(), false);
    }

    /** Leaves out the exact rules for other filters. One that denies this filter yields only to earlier rules that allow all of it. */
    private TopicRules forFilter(TopicFilter filter) {
        List<Rule> kept = new ArrayList<>();
        for (Rule rule : rules) {
            if (!rule.isAboutOneFilter() || (rule.allow() && rule.levels().equals(filter.levels()))) {
                kept.add(rule);
            } else if (rule.levels().equals(filter.levels())) {
                return of(kept, false).decidesSome(filter.levels(), false) ? NOTHING : EVERYTHING;
            }
        }
        return of(kept, allowUnmatched);
    }

    /** A filter that is allowed exactly brings its messages, while one that is denied exactly withholds none. */
    private boolean allows(List<String> topic) {
        for (Rule rule : rules) {
            if ((rule.allow() || !rule.isAboutOneFilter()) && matches(rule.levels(), topic)) {
                return rule.allow();
            }
        }
        return allowUnmatched;
    }

    /**
     * Whether some topic of the filter gets this answer. If one gets it from a rule, so does the topic of that length
     * which is as vague as the filter and the rule permit, since no earlier rule can match that without matching the
     * first too. So only those are tried, and no rule can tell apart the lengths beyond its own.
     */
    private boolean decidesSome(List<String> filter, boolean answer) {
        if (rules.isEmpty()) {
            return allowUnmatched == answer;
        }
        List<List<String>> deciders = new ArrayList<>(List.of(filter));
        int longest = filter.size();
        for (Rule rule : rules) {
            longest = Math.max(longest, rule.levels().size());
            if (rule.allow() == answer) {
                deciders.add(rule.levels());
            }
        }
        for (int length = Math.max(1, filter.size() - 1); length <= longest + 1; length++) {
            for (List<String> decider : deciders) {
                List<String> topic = vaguestTopic(filter, decider, length);
                if (!topic.equals(List.of("")) && matches(filter, topic) && allows(topic) == answer) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A level that neither filter fixes is written "+", which stands for a name that no rule mentions. */
    private static List<String> vaguestTopic(List<String> one, List<String> other, int length) {
        List<String> topic = new ArrayList<>(length);
        for (int i = 0; i < length; i++) {
            String level = levelAt(one, i);
            topic.add(level.equals(ONE_LEVEL) ? levelAt(other, i) : level);
        }
        return topic;
    }

    private static String levelAt(List<String> filter, int index) {
        return index >= filter.size() || filter.get(index).equals(THE_REST) ? ONE_LEVEL : filter.get(index);
    }

    private static boolean matches(List<String> filter, List<String> topic) {
        if (filter.isEmpty()) {
            return true;
        }
        if (topic.get(0).startsWith("$") && !topic.get(0).equals(filter.get(0))) {
            return false;
        }
        for (int i = 0; i < filter.size(); i++) {
            String level = filter.get(i);
            if (level.equals(THE_REST)) {
                return true;
            }
            if (i == topic.size() || !(level.equals(ONE_LEVEL) || level.equals(topic.get(i)))) {
                return false;
            }
        }
        return filter.size() == topic.size();
    }
}
