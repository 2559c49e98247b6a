package sluice.insight.autopilot;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.trend.Baseline;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Onset;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.group.AppliedCure;
import sluice.queue.progress.Totals;
import sluice.queue.spec.Cure;
import sluice.setting.Json;

/** A step that has yet to be judged: whether it helped, by the figures before it and now. */
record Trial(Event step, JsonNode before, GroupCase group) {
    /** More calls at once must bring this much more throughput. */
    private static final double GAIN = 1.35;

    /** Fewer calls at once have relieved a downstream if it then does this much more. */
    private static final double RELIEF = 1.2;
    /** Any other step may cost no more than this share of the throughput, which is within chance. */
    private static final double HARMLESS = 0.9;

    private static final double MORE_FAILURES = 0.1;
    private static final int CHANCE_DEVIATIONS = 3;
    private static final int TURNOVERS = 3;
    private static final int MAX_WINDOWS = 5;

    /** Null unless the cure's last event is a step with figures to judge it by. */
    static @Nullable Trial of(Incident incident, Cure cure, GroupCase group) {
        Event last = incident.last(event -> event.cure() == cure);
        return last == null || last.type() != Event.Type.APPLIED || last.before() == null
                ? null
                : new Trial(last, last.before(), group);
    }

    /** The figures to keep with a step; null for a cure that cannot fail to do its job. */
    static @Nullable JsonNode before(Cure cure, GroupCase group) {
        if (cure.isOneOff() || cure == Cure.RETENTION) {
            return null;
        }
        AppliedCure previous = group.cure(cure);
        return figures(latest(group), group).set("change", previous == null ? null : previous.change());
    }

    /** The same figures now. */
    JsonNode outcome() {
        return figures(sample(), group);
    }

    private static ObjectNode figures(Stretch now, GroupCase group) {
        return Json.object()
                .put("rate", Say.round(successRate(now, group)))
                .put("counted_rate", Say.round(countedRate(now)))
                .put("failure_share", Say.round(failureShare(now)))
                .put("deliveries", group.group().activity().deliveries())
                .put("concurrency", Concurrency.limit(group));
    }

    /** Whether the latest step has had time to show in the figures, so that another may follow. */
    static boolean hasSettled(Incident incident, GroupCase group) {
        Event last =
                incident.last(event -> event.type() == Event.Type.APPLIED || event.type() == Event.Type.TAKEN_BACK);
        return of(incident, Cure.CONCURRENCY, group) == null
                && (last == null || Math.abs(group.nowMs() - last.atMs()) >= lengthMs(group));
    }

    /** Long enough for the calls that were under way to end, and then for a sample of new ones. */
    private static long lengthMs(GroupCase group) {
        return sampleMs(group)
                + (long) Math.min((double) group.window().ms(), group.recent().latencyMs());
    }

    private static long sampleMs(GroupCase group) {
        return (long) Math.min(
                (double) group.window().ms(), Math.max((double) group.window().recentMs(), 2 * group.serviceMs()));
    }

    private static Stretch latest(GroupCase group) {
        return group.whole().ending(sampleMs(group));
    }

    /** Under a lowered limit nothing goes out until the earlier calls have ended, and that wait says nothing of the limit. */
    private Stretch sample() {
        long turnedOver = deliveriesBefore() + Concurrency.limit(group);
        return isCut()
                ? latest(group).endingWhile(reading -> reading.activity().deliveries() >= turnedOver)
                : latest(group);
    }

    private static long successes(Stretch stretch) {
        return stretch.total(Totals::acked) + stretch.total(Totals::ignored);
    }

    private static double countedRate(Stretch stretch) {
        return stretch.perSecond(successes(stretch));
    }

    /** The count begins again after a restart or a failover. */
    private long deliveriesBefore() {
        long counted = before.path("deliveries").asLong();
        return group.group().activity().deliveries() < counted ? 0 : counted;
    }

    private double successRate() {
        return successRate(sample(), group);
    }

    private static double successRate(Stretch stretch, GroupCase group) {
        double counted = countedRate(stretch);
        if (!stretch.pressed() || stretch.latencyMs() == 0) {
            return counted;
        }
        // Calls that began together end together, so a short count is rough. Calls at once over latency is a second
        // measure.
        double byLatency = 1000
                * group.group().inflight()
                * Stretch.share(successes(stretch), stretch.answers())
                / stretch.latencyMs();
        return (counted + byLatency) / 2;
    }

    /** The cures that change which messages go out show only once those are due. */
    private boolean isAboutOrder() {
        return step.cure() != Cure.CONCURRENCY && step.cure() != Cure.RETRIES;
    }

    private boolean isRaise() {
        return step.cure() == Cure.CONCURRENCY
                && Concurrency.limit(group) > before.path("concurrency").asLong();
    }

    private boolean isCut() {
        return step.cure() == Cure.CONCURRENCY && !isRaise();
    }

    /** Counts the calls that were answered with {@code busy} too. */
    private static double failureShare(Stretch stretch) {
        return Math.max(
                stretch.failureShare(),
                Stretch.share(stretch.count(Activity.Counts::busies), stretch.count(Activity.Counts::deliveries)));
    }

    private boolean failsMore(Stretch stretch) {
        long busies = stretch.count(Activity.Counts::busies);
        double tolerated = (before.path("failure_share").asDouble() + MORE_FAILURES) * (stretch.answers() + busies);
        // A trial may have only a dozen calls, of which a few can fail by chance.
        return stretch.count(Activity.Counts::failures) + busies > tolerated + CHANCE_DEVIATIONS * Math.sqrt(tolerated);
    }

    /** A raise that the downstream pushes back on is not given its full time. */
    private boolean isCutShort() {
        return isRaise() && failsMore(group.whole().ending(group.nowMs() - step.atMs()));
    }

    private boolean hasTurnedOver() {
        Stretch now = sample();
        boolean enough = now.ms() >= group.window().recentMs()
                && group.group().activity().deliveries() - deliveriesBefore() >= TURNOVERS * Concurrency.limit(group);
        // Earlier calls that are still under way use up part of the limit.
        boolean fair = now.ms() >= sampleMs(group)
                && now.first().activity().answers() >= deliveriesBefore() + Concurrency.limit(group)
                && group.members().stream()
                        .map(member -> member.view().oldestDeliveryMs())
                        .allMatch(sinceMs -> sinceMs == null || sinceMs >= step.atMs());
        return (enough && (helped() || fair))
                || Math.abs(group.nowMs() - step.atMs())
                        >= MAX_WINDOWS * group.window().ms();
    }

    boolean isDue() {
        if (isCutShort()) {
            return true;
        }
        long waitMs = isAboutOrder() ? Objects.requireNonNullElse(group.spec().deadlineMs(), 0L) : 0;
        if (isAboutOrder() && successRate() == 0 && group.deliverable() > 0) {
            return false;
        }
        if (isCut()) {
            return hasTurnedOver();
        }
        // After a restart, the figures need a while to reach back far enough.
        return Math.abs(group.nowMs() - step.atMs()) >= waitMs + lengthMs(group)
                && group.whole().ms() >= sampleMs(group);
    }

    boolean helped() {
        Stretch now = sample();
        if (isAboutOrder()) {
            Double onTime = now.onTime();
            // Without the step, every message would have waited behind a backlog that is beyond the deadline.
            return onTime == null || onTime > 0;
        }
        double rate = successRate();
        double was = before.path("rate").asDouble();
        boolean keepsUp = now.gap() <= 0 && group.deliverable() == 0;
        if (isRaise()) {
            return !isCutShort() && (rate >= GAIN * was || keepsUp) && rate > 0 && !failsMore(now);
        }
        if (isCut() && step.finding() != Code.DOWNSTREAM_SATURATED) {
            // A cut that the doctor did not advise would hold back any consumers that are added, so it has to pay.
            return keepsUp || relieved(now);
        }
        return rate >= HARMLESS * was || keepsUp;
    }

    /** The count before the step may be low by chance, so something else has to point to the load as well. */
    private boolean relieved(Stretch now) {
        Baseline usual = group.baseline();
        boolean wasLoad = group.onset() == Onset.LOAD
                || group.onset() == Onset.BURST
                || usual == null
                || countedRate(now) >= HARMLESS * usual.outRate();
        return wasLoad
                && countedRate(now) > RELIEF * before.path("counted_rate").asDouble();
    }

    /** The earlier step of the same kind; null if there was none. */
    @Nullable
    JsonNode previous() {
        return before.hasNonNull("change") ? before.path("change") : null;
    }

    Phrase verdict() {
        Stretch now = sample();
        Double onTime = now.onTime();
        return isAboutOrder() && onTime != null
                ? Phrase.of("{0} of messages are on time now.", "现在有 {0} 的消息按时完成。", Say.percent(onTime))
                : Phrase.of(
                        "Throughput went from {0}/s to {1}/s.",
                        "吞吐量从 {0} 条/秒变为 {1} 条/秒。", before.path("rate").asDouble(), successRate());
    }
}
