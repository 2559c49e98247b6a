package sluice.queue.spec;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;

/** The kinds of cure that the doctor prints and the autopilot may apply. */
public enum Cure {
    FRESH_FIRST(false, "order"),
    CONCURRENCY(false, "prefetch", "max_inflight"),
    RETRIES(false, "retry"),
    CONSUMERS(false),
    RETENTION(false, "retain_unfinished"),
    REDRIVE(false),
    EXPIRE(true, "ttl"),
    SHED(true, "shed");

    private final boolean lossy;

    @SuppressWarnings("ImmutableEnumChecker") // Set.of cannot be changed
    private final Set<String> settings;

    Cure(boolean lossy, String... settings) {
        this.lossy = lossy;
        this.settings = Set.of(settings);
    }

    public boolean losesMessages() {
        return lossy;
    }

    /** Whether it is done once, and so leaves no setting overridden. */
    public boolean isOneOff() {
        return settings.isEmpty();
    }

    /** Whether the settings that it overrides are the queue's and not the group's. */
    public boolean isOfQueue() {
        return this == RETENTION || this == SHED;
    }

    /** Whether a merge patch names a setting that it overrides. */
    public boolean isTouchedBy(JsonNode patch) {
        return settings.stream().anyMatch(patch::has);
    }

    /**
     * Whether two sets of settings differ in one that it overrides. A shorter retention counts too. A longer one does not,
     * since ending the cure would delete at once what the person means to keep.
     */
    public boolean differsIn(JsonNode before, JsonNode after) {
        boolean shortened = after.path(QueueSpec.RETENTION).asLong()
                < before.path(QueueSpec.RETENTION).asLong();
        return (this == RETENTION && shortened)
                || settings.stream().anyMatch(name -> !before.path(name).equals(after.path(name)));
    }
}
