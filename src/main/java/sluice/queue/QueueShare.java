package sluice.queue;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.Group;
import sluice.queue.group.GroupShare;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.partition.PartGrant;
import sluice.queue.partition.PartReport;
import sluice.queue.partition.Size;
import sluice.queue.spec.Cure;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Units;

/** One part's share of the limits of a partitioned queue. The parts divide them in rounds, which any of them can ask for. */
public final class QueueShare {
    private static final String MESSAGES = "messages";
    private static final String BYTES = "bytes";

    /** A part that needs rounds and has had none for this long asks again. */
    private static final long SILENCE_MS = 500;

    /** How often a part that waits for earlier ones, and has nothing to deliver yet, asks whether they are done. */
    private static final long IDLE_GAP_MS = 5000;

    /** For this long after a refusal, it wants room for the publisher's next attempt. */
    private static final long REFUSALS_COUNT_MS = 2000;

    private final Queue queue;

    /** The latest grant. Its shares of the size limits do not expire, since stored messages stay where they are. */
    private PartGrant grant = PartGrant.NONE;

    /** The width before a raise, until the first grant after it. */
    private int width;

    private long heardAtMs = -IDLE_GAP_MS;
    private long grantedAtMs;
    private boolean expectsRound;
    private @Nullable Size reported;
    private QueueSpec.@Nullable Limits reportedLimits;

    // What it has lately refused for lack of a share.
    private long refusedAtMs;
    private long refusedMessages;
    private long refusedBytes;

    QueueShare(Queue queue, int width) {
        this.queue = queue;
        this.width = width;
    }

    /** The limits within which it may take messages under reject_new. */
    QueueSpec.Limits room() {
        QueueSpec.Limits limits = queue.spec().limits();
        return new QueueSpec.Limits(
                allowance(MESSAGES, limits.maxMessages()), allowance(BYTES, limits.maxBytes()), limits.overflow());
    }

    private long allowance(String name, long limit) {
        return limit == Units.INFINITE ? limit : grant.allowance(name, limit, width);
    }

    void refused(long bytes, long nowMs) {
        refusedAtMs = nowMs;
        refusedMessages++;
        refusedBytes += bytes;
    }

    /** Null unless it must drop messages for the other parts' sake. */
    QueueSpec.@Nullable Limits trimTo(long nowMs) {
        return nowMs - grantedAtMs < PartGrant.VALID_MS && queue.spec().limits().equals(reportedLimits)
                ? grant.trimTo()
                : null;
    }

    long lagElsewhere() {
        return grant.lagElsewhere();
    }

    private @Nullable Size size() {
        QueueSpec spec = queue.spec();
        boolean shedsByLag = (spec.shed() != null && spec.shed().aboveLag() != null)
                || queue.groups().all().stream().anyMatch(group -> group.changeBy(Cure.SHED) != null);
        if (!spec.limits().any() && !shedsByLag) {
            return null;
        }
        MessageLog log = queue.log();
        return new Size(
                log.messages(), log.bytes(), queue.groups().all().isEmpty() ? log.messages() : queue.largestLag());
    }

    private Stream<GroupShare> groups() {
        return queue.groups().all().stream().map(Group::share).filter(Objects::nonNull);
    }

    private boolean needsRound() {
        return refusedMessages > 0
                || !Objects.equals(size(), reported)
                || (reported != null && !queue.spec().limits().equals(reportedLimits))
                || groups().anyMatch(GroupShare::isStarved);
    }

    /** Returns true if the caller must ask for rounds now. */
    boolean asksForRounds(long nowMs) {
        long silenceMs = nowMs - heardAtMs;
        boolean asks = (!expectsRound || silenceMs >= SILENCE_MS)
                && (needsRound()
                        || (silenceMs >= IDLE_GAP_MS && groups().anyMatch(GroupShare::isWaitingForEarlierParts)));
        if (asks) {
            expectsRound = true;
            heardAtMs = nowMs;
        }
        return asks;
    }

    /** @param given null in the first round */
    public PartReport exchange(@Nullable PartGrant given, long nowMs) {
        if (given != null) {
            grant = given;
            grantedAtMs = nowMs;
            width = queue.layout().sharers();
            groups().forEach(group -> group.accept(given, nowMs));
        }
        Map<String, PartReport.Claim> claims = new HashMap<>();
        Map<String, PartReport.Standing> standings = new HashMap<>();
        for (Group group : queue.groups().all()) {
            standings.put(group.spec().name(), requireNonNull(group.share()).report(claims, nowMs));
        }
        int parts = queue.layout().sharers();
        expectsRound = needsRound()
                || claims.values().stream()
                        .anyMatch(claim -> claim.allowed() != claim.limit() / parts || claim.used() > claim.allowed());
        heardAtMs = nowMs;
        reported = size();
        reportedLimits = queue.spec().limits();
        if (reported != null && reportedLimits.overflow() == QueueSpec.Overflow.REJECT_NEW) {
            claim(MESSAGES, reportedLimits.maxMessages(), reported.unfinished(), refusedMessages, claims);
            claim(BYTES, reportedLimits.maxBytes(), reported.unfinishedBytes(), refusedBytes, claims);
        }
        if (nowMs - refusedAtMs > REFUSALS_COUNT_MS) {
            refusedMessages = 0;
            refusedBytes = 0;
        }
        return new PartReport(queue.layout(), reportedLimits, claims, standings, reported, expectsRound);
    }

    private void claim(String name, long limit, long used, long refused, Map<String, PartReport.Claim> claims) {
        if (limit != Units.INFINITE) {
            claims.put(
                    name,
                    new PartReport.Claim(limit, used, used + refused, allowance(name, limit), Lane.ORDINARY, true));
        }
    }
}
