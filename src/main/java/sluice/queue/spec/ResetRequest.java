package sluice.queue.spec;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import sluice.queue.mark.Status;
import sluice.setting.Fields;
import sluice.setting.Text;

/**
 * @param statuses those to replay; empty for every finished message
 *
 */
public record ResetRequest(Position to, Mode mode, Set<Status> statuses, Before before, boolean dryRun) {
    public enum Mode {
        SKIP,
        REPLAY,
        BOTH
    }

    private static final List<Status> REPLAYABLE =
            List.of(Status.ACKED, Status.IGNORED, Status.DEAD, Status.EXPIRED, Status.SKIPPED);

    public static ResetRequest parse(JsonNode json, ZoneId zone, long nowMs, boolean partitioned) {
        Fields in = new Fields(json, "");
        ResetRequest request = new ResetRequest(
                Position.parse(in, "to", zone, nowMs),
                in.choice("mode", Mode.BOTH),
                Set.copyOf(in.list("statuses", ResetRequest::replayable)),
                Before.parse(in, partitioned),
                in.bool("dry_run", false));
        in.finish();
        if (partitioned) {
            request.to.checkFitsPartitions("to");
        }
        if (request.mode == Mode.SKIP && !request.statuses.isEmpty()) {
            throw in.bad("statuses", "chooses what to replay, so it cannot go with the mode skip.");
        }
        if (request.to instanceof Position.OtherGroup && (request.mode == Mode.REPLAY || !request.statuses.isEmpty())) {
            throw in.bad("to", "a reset to another group only skips what that group has finished; it cannot replay.");
        }
        return request;
    }

    private static Status replayable(String word) {
        return REPLAYABLE.stream()
                .filter(status -> status.name().equalsIgnoreCase(word.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(Text.quote(word)
                        + " cannot be replayed. Choose from acked, ignored, dead, expired and skipped."));
    }
}
