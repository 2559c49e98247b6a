package sluice.message;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.setting.Problem;
import sluice.setting.Text;

/** A valid MQTT topic filter. One that starts with a wildcard does not match topics that start with {@code $}. */
public final class TopicFilter {
    static final String ONE_LEVEL = "+";
    static final String THE_REST = "#";

    private final String text;
    private final List<String> levels;

    private TopicFilter(String text, List<String> levels) {
        this.text = text;
        this.levels = levels;
    }

    /** @throws IllegalArgumentException with the reason, if it is not a filter */
    public static TopicFilter parse(String text) {
        String problem = Topics.problemWithShape(text);
        List<String> levels = problem == null ? Topics.levels(text) : List.of();
        for (int i = 0; i < levels.size(); i++) {
            String level = levels.get(i);
            if (level.contains(THE_REST) && (level.length() > 1 || i < levels.size() - 1)) {
                problem = "# must stand alone as the last level";
            } else if (level.contains(ONE_LEVEL) && level.length() > 1) {
                problem = "+ must stand alone in its level";
            }
        }
        if (problem != null) {
            throw Problem.NOT_A_FILTER.exception(Text.quote(text), problem);
        }
        return new TopicFilter(text, levels);
    }

    public List<String> levels() {
        return levels;
    }

    public boolean matches(String topic) {
        return overlap(levels, Topics.levels(topic));
    }

    /** Whether some topic matches both filters. */
    public boolean overlaps(TopicFilter other) {
        return overlap(levels, other.levels);
    }

    private static boolean overlap(List<String> one, List<String> other) {
        if (hides(one, other) || hides(other, one)) {
            return false;
        }
        for (int i = 0; ; i++) {
            if (takesTheRest(one, i) || takesTheRest(other, i)) {
                return true;
            }
            if (i == one.size() || i == other.size()) {
                return one.size() == other.size();
            }
            if (!one.get(i).equals(other.get(i))
                    && !one.get(i).equals(ONE_LEVEL)
                    && !other.get(i).equals(ONE_LEVEL)) {
                return false;
            }
        }
    }

    private static boolean hides(List<String> system, List<String> wild) {
        return system.get(0).startsWith("$")
                && (wild.get(0).equals(ONE_LEVEL) || wild.get(0).equals(THE_REST));
    }

    private static boolean takesTheRest(List<String> levels, int index) {
        return index < levels.size() && levels.get(index).equals(THE_REST);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicFilter filter && text.equals(filter.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
