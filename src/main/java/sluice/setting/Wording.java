package sluice.setting;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A {@link Problem} with its values filled in.
 *
 * @param problem its code; empty for a sentence that exists only in English, as those about the config file do
 */
public record Wording(String problem, Map<String, String> values, String english, String chinese) {
    public static Wording plain(String english) {
        return new Wording("", Map.of(), english, english);
    }

    public static Wording of(IllegalArgumentException failure) {
        return failure instanceof BadValue bad ? bad.wording() : plain(String.valueOf(failure.getMessage()));
    }

    /** With a further sentence. The code stays. */
    public Wording then(Wording next) {
        Map<String, String> all = new LinkedHashMap<>(values);
        next.values.forEach(all::putIfAbsent);
        return new Wording(problem, all, english + " " + next.english, chinese + next.chinese);
    }

    /** Offers the nearest candidate, if one is near. */
    public Wording suggesting(String typed, Collection<String> candidates) {
        return Text.nearest(typed, candidates)
                .map(nearest -> then(Problem.DID_YOU_MEAN.with(Text.quote(nearest))))
                .orElse(this);
    }

    Wording about(String field) {
        return new Wording(problem, values, field + ": " + english, field + ": " + chinese);
    }
}
