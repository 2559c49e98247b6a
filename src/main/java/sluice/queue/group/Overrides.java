package sluice.queue.group;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.queue.progress.GroupKeys;
import sluice.queue.spec.AutopilotPolicy;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Json;

/** The cures that the autopilot has in force for one group. They are stored apart from the user's settings, and laid over them. */
final class Overrides {
    private final Records records;
    private final GroupKeys keys;
    private List<AppliedCure> cures = List.of();

    Overrides(Records records, GroupKeys keys) {
        this.records = records;
        this.keys = keys;
    }

    void load() {
        byte[] stored = records.get(keys.prefix(Kind.OVERRIDES));
        if (stored != null) {
            cures = Json.read(stored).valueStream().map(AppliedCure::fromJson).toList();
        }
    }

    List<AppliedCure> all() {
        return cures;
    }

    /** Null unless that cure is in force. */
    @Nullable
    JsonNode changeOf(Cure cure) {
        for (AppliedCure applied : cures) {
            if (applied.cure() == cure) {
                return applied.change();
            }
        }
        return null;
    }

    /** Replaces any cure of the same kind. */
    void put(AppliedCure applied) {
        store(Stream.concat(cures.stream().filter(each -> each.cure() != applied.cure()), Stream.of(applied))
                .toList());
    }

    /** Returns whether there was any to remove. */
    boolean removeIf(Predicate<Cure> unwanted) {
        List<AppliedCure> kept =
                cures.stream().filter(each -> !unwanted.test(each.cure())).toList();
        if (kept.size() == cures.size()) {
            return false;
        }
        store(kept);
        return true;
    }

    /** Removes the cures that a change to the group's settings overrules, or that the new settings do not allow. */
    void yieldTo(GroupSpec before, GroupSpec after) {
        AutopilotPolicy policy = after.autopilot();
        removeIf(cure -> policy == null
                || policy.dryRun()
                || !policy.allow().contains(cure)
                || cure.differsIn(before.toJson(), after.toJson())
                // Both were sized for the deadline.
                || (cure.losesMessages() && !Objects.equals(before.deadlineMs(), after.deadlineMs())));
    }

    GroupSpec over(GroupSpec own) {
        GroupSpec spec = own;
        for (AppliedCure applied : cures) {
            spec = applied.cure().isOfQueue() ? spec : spec.patched("", applied.change(), "");
        }
        return spec;
    }

    private void store(List<AppliedCure> changed) {
        cures = changed;
        if (cures.isEmpty()) {
            records.delete(keys.prefix(Kind.OVERRIDES));
        } else {
            records.put(
                    keys.prefix(Kind.OVERRIDES),
                    Json.write(Json.MAPPER
                            .createArrayNode()
                            .addAll(cures.stream().map(AppliedCure::toJson).toList())));
        }
    }
}
