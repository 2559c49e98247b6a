package sluice.queue.group;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.partition.Layout;
import sluice.queue.partition.PartGrant;
import sluice.queue.partition.PartReport;
import sluice.queue.progress.Progress;
import sluice.queue.spec.GroupSpec;

/** In one part of a partitioned queue, a group's share of the limits that hold for all the parts together. */
public final class GroupShare {
    /** How many grants in a row must say that the earlier parts are drained. The first two may rest on reports from before a reset. */
    private static final int CONFIRMATIONS_NEEDED = 3;

    private final GroupState group;
    private final String inflightName;
    final Layout layout;
    private final Layout.@Nullable Raise addedBy;
    private PartGrant grant = PartGrant.NONE;
    private long validUntilMs;
    private int confirmations;

    /** How many deliveries it may have unsettled. */
    long inflight;

    /** Whether the last round left a message that could have gone out, had there been room. */
    boolean hasWork;

    GroupShare(GroupState group, Layout layout) {
        this.group = group;
        this.layout = layout;
        addedBy = layout.addedBy();
        inflightName = "@" + group.spec.name();
    }

    public void accept(PartGrant given, long nowMs) {
        grant = given;
        validUntilMs = nowMs + PartGrant.VALID_MS;
        confirmations = isWaitingForEarlierParts() && standing().drainedTo() > 0 ? confirmations + 1 : 0;
        if (confirmations == CONFIRMATIONS_NEEDED) {
            group.progress.setAfterEarlierParts(true);
        }
    }

    private PartReport.Standing standing() {
        return grant.groups().getOrDefault(group.spec.name(), new PartReport.Standing(0, 0));
    }

    void awaitEarlierParts() {
        confirmations = 0;
        group.progress.setAfterEarlierParts(false);
    }

    /** A part that a raise has added delivers after the older backlog, unless the group's order ignores age anyway. */
    public boolean isWaitingForEarlierParts() {
        GroupSpec.Order order = group.spec.order();
        if (!layout.isInUse()) {
            return true;
        }
        return addedBy != null
                && !group.progress.isAfterEarlierParts()
                && (order == GroupSpec.Order.PER_KEY
                        || (order == GroupSpec.Order.OLDEST_FIRST
                                && !group.picker.mode().isOn()));
    }

    /** Whether another part has a backlog that is more urgent than a message of this priority. */
    boolean yields(int priority) {
        int urgent = standing().urgent();
        return urgent != 0 && urgent < priority;
    }

    /** Puts the latest grant in force. */
    void beginRound(long nowMs) {
        grant = nowMs < validUntilMs ? grant : PartGrant.NONE;
        int most = group.spec.maxInflight();
        inflight =
                most == GroupSpec.AUTO ? GroupSpec.MAX_INFLIGHT : grant.allowance(inflightName, most, layout.sharers());
        for (Worker worker : group.workers.all()) {
            int limit = limitOf(worker);
            worker.share =
                    limit == 0 ? Integer.MAX_VALUE : (int) grant.allowance(nameOf(worker), limit, layout.sharers());
        }
    }

    /** The window that the parts divide; 0 if they could never fill it. */
    private int limitOf(Worker worker) {
        if (!worker.profile.type().isMqtt()) {
            return 0;
        }
        int window = worker.profile.window();
        if (group.spec.prefetch() != GroupSpec.AUTO) {
            return Math.min(window, group.spec.prefetch());
        }
        return window / layout.sharers() < Worker.MAX_AUTO_WINDOW ? window : 0;
    }

    private String nameOf(Worker worker) {
        if (worker.claimName == null) {
            worker.claimName = inflightName + " " + worker.profile.address() + " " + worker.profile.name();
        }
        return worker.claimName;
    }

    /** Whether a consumer could take more if this part had a larger share. */
    boolean isLimiting() {
        boolean full = group.leases.live() >= inflight;
        for (Worker worker : group.workers.all()) {
            if (worker.isAsking()
                    && (full || (worker.unsettled >= worker.share && worker.share < worker.ownWindow(group.spec)))) {
                return true;
            }
        }
        return false;
    }

    /** Whether it needs a round of division now. */
    public boolean isStarved() {
        return (hasWork && (isLimiting() || urgent() != 0))
                || (isWaitingForEarlierParts()
                        && (confirmations > 0
                                || (group.progress.lag() > 0
                                        && !group.workers.all().isEmpty())));
    }

    /** Pulls are left out, since each goes to the most urgent messages by itself. */
    private int urgent() {
        if (!hasWork || !group.picker.mode().priorities()) {
            return 0;
        }
        int priority = group.picker.nextPriority(group.context.nowMs());
        boolean subscribed = group.workers.all().stream().anyMatch(worker -> worker.consumer != null);
        return subscribed && priority < Lane.LEAST_URGENT && group.progress.lag(priority) > 2L * group.leases.live()
                ? priority
                : 0;
    }

    /** Adds its claims, and says how it stands. */
    public PartReport.Standing report(Map<String, PartReport.Claim> claims, long nowMs) {
        beginRound(nowMs);
        int live = group.leases.live();
        long more = hasWork ? Math.max(1, group.progress.lag() - live) : 0;
        int priority = hasWork ? group.picker.nextPriority(nowMs) : Lane.LEAST_URGENT;
        int most = group.spec.maxInflight();
        if (most != GroupSpec.AUTO) {
            claims.put(
                    inflightName,
                    new PartReport.Claim(most, live, Math.min(most, live + more), inflight, priority, false));
        }
        for (Worker worker : group.workers.all()) {
            if (limitOf(worker) > 0) {
                long wanted =
                        Math.max(worker.unsettled, Math.min(worker.ownWindow(group.spec), worker.unsettled + more));
                claims.put(
                        nameOf(worker),
                        new PartReport.Claim(limitOf(worker), worker.unsettled, wanted, worker.share, priority, false));
            }
        }
        return new PartReport.Standing(urgent(), drainedTo());
    }

    private int drainedTo() {
        if (layout.raises().isEmpty()) {
            return 0;
        }
        long next =
                firstInTheWay(layout.raises().get(layout.raises().size() - 1).offset());
        return layout.raises().stream()
                .takeWhile(raise -> raise.offset() <= next)
                .mapToInt(Layout.Raise::to)
                .max()
                .orElse(0);
    }

    /** Under per_key, a message is in the way of later ones until it is finished. Otherwise it only has to be handed out. */
    private long firstInTheWay(long end) {
        Progress progress = group.progress;
        if (group.spec.order() == GroupSpec.Order.PER_KEY) {
            return Math.min(progress.floor(), progress.nextRedriven(0));
        }
        long offset = progress.nextReady(progress.floor());
        while (offset < end && group.leases.on(offset) != null) {
            offset = progress.nextReady(offset + 1);
        }
        return offset;
    }
}
