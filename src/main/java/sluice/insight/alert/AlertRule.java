package sluice.insight.alert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.queue.spec.Names;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/**
 * When an alert fires: once every condition that it states has held for {@code forMs}.
 *
 * @param codes findings of which any one will do; empty if it asks for none
 * @param eachFinding whether it asks for a severity alone, and so fires separately for each finding
 * @param least how severe such a finding must be
 */
public record AlertRule(
        String name,
        @Nullable String queue,
        @Nullable String group,
        @Nullable Long lagAbove,
        @Nullable Long growingForMs,
        @Nullable Long ageAboveMs,
        @Nullable Long deadAbove,
        Set<Code> codes,
        boolean eachFinding,
        Severity least,
        long forMs) {

    private static final int MAX_RULES = 100;

    private static final JsonNode DEFAULTS = Json.read("""
            {
              "critical": {"severity": "critical"},
              "lag_growing": {"growing_for": "5m"},
              "consumers_lost": {"finding": "consumers_lost", "severity": "warning"},
              "deadline": {"finding": "deadline_at_risk", "severity": "warning"},
              "dead_letters": {"finding": "dead_letters_growing"},
              "messages_dropped": {"finding": "messages_dropped"},
              "data_expiring": {"finding": "data_expiring"},
              "disk_filling": {"finding": "disk_filling", "severity": "warning"},
              "node_lost": {"finding": "node_lost", "for": "1m"},
              "standby_lagging": {"finding": "standby_lagging", "for": "5m"}
            }""".getBytes(UTF_8));

    /** The defaults and the user's. A rule with a default's name changes it, and {@code false} turns one off. */
    public static List<AlertRule> parseAll(Fields rules) {
        Set<String> names = new TreeSet<>(rules.names());
        DEFAULTS.fieldNames().forEachRemaining(names::add);
        List<AlertRule> parsed = new ArrayList<>();
        for (String name : names) {
            if (parsed.size() == MAX_RULES) {
                throw rules.bad(name, "is one too many: there can be " + MAX_RULES + " rules.");
            }
            if (rules.feature(name, DEFAULTS.has(name)) != null) {
                JsonNode written =
                        rules.has(name) ? Json.merge(DEFAULTS.path(name), rules.raw(name)) : DEFAULTS.path(name);
                parsed.add(parse(name, new Fields(written, rules.pathOf(name)), rules));
            }
        }
        return List.copyOf(parsed);
    }

    private static AlertRule parse(String name, Fields in, Fields rules) {
        List<Code> named = in.list("finding", text -> Fields.constant(Code.class, text));
        boolean eachFinding = named.isEmpty() && in.has("severity");
        AlertRule rule = new AlertRule(
                name,
                in.has("queue") ? in.parsed("queue", Names::check) : null,
                in.has("group") ? in.parsed("group", Names::check) : null,
                in.has("lag_above") ? in.integer("lag_above", 0, 0, Units.INFINITE) : null,
                in.has("growing_for") ? in.durationMs("growing_for", 0, 0) : null,
                in.has("age_above") ? in.durationMs("age_above", 0, 0) : null,
                in.has("dead_above") ? in.integer("dead_above", 0, 0, Units.INFINITE) : null,
                eachFinding ? allCodes(name) : Set.copyOf(named),
                eachFinding,
                in.choice("severity", Severity.ADVICE),
                in.durationMs("for", 0, 0));
        in.finish();
        if (!rule.measuresGroups() && rule.codes().isEmpty()) {
            throw rules.bad(
                    name, "has no condition. Give lag_above, growing_for, age_above, dead_above, finding or severity.");
        }
        return rule;
    }

    /** The built-in rule {@code critical} leaves out what has a built-in rule of its own, so that nothing alerts twice. */
    private static Set<Code> allCodes(String rule) {
        Set<Code> codes = EnumSet.allOf(Code.class);
        if (rule.equals("critical")) {
            DEFAULTS.findValuesAsText("finding").forEach(code -> codes.remove(Fields.constant(Code.class, code)));
        }
        return Set.copyOf(codes);
    }

    boolean measuresGroups() {
        return lagAbove != null || growingForMs != null || ageAboveMs != null || deadAbove != null;
    }

    boolean covers(@Nullable String ofQueue, @Nullable String ofGroup) {
        return (queue == null || queue.equals(ofQueue)) && (group == null || ofGroup == null || group.equals(ofGroup));
    }

    boolean wants(Finding finding) {
        return codes.contains(finding.code()) && finding.severity().isAtLeast(least);
    }

    /** @param grownMs for how long the lag has been growing; negative if it is not */
    boolean isMetBy(GroupCase now, long grownMs) {
        return (lagAbove == null || now.group().lag() > lagAbove)
                && (growingForMs == null || grownMs >= growingForMs)
                && (ageAboveMs == null || now.oldestAgeMs() > ageAboveMs)
                && (deadAbove == null || now.group().deadLetters() > deadAbove);
    }
}
