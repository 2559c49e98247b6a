package sluice.insight;

import com.fasterxml.jackson.databind.node.ObjectNode;
import sluice.insight.rule.backlog.Capacity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Stretch;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.log.Lane;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Totals;
import sluice.setting.Fields;
import sluice.setting.Json;

/** The progress object of the REST API. */
public final class GroupProgress {
    private GroupProgress() {}

    public static ObjectNode toJson(GroupCase group) {
        GroupSnapshot now = group.group();
        Stretch arrivals = group.inRateStretch();
        Stretch departures = group.outRateStretch();
        double inRate = arrivals.inRate();
        double outRate = departures.outRate();
        Double onTime = group.whole().onTime();
        ObjectNode out = Json.object()
                .put("queue", group.queueName())
                .put("group", group.name())
                .put("lag", now.lag())
                .put("ready", now.ready())
                .put("inflight", now.inflight())
                .put("retrying", now.retrying())
                .put("key_limited", now.ordering().keyLimited())
                .put("oldest_age_ms", group.oldestAgeMs())
                .put("in_rate", thousandths(inRate))
                .put("out_rate", thousandths(outRate))
                .put("in_rate_span_ms", arrivals.ms())
                .put("out_rate_span_ms", departures.ms())
                .put("gap", thousandths(inRate - outRate))
                .put("drain_eta_ms", group.drainEtaMs())
                .put("expires_in_ms", group.expiresInMs())
                .put("deadline_ms", group.spec().deadlineMs())
                .put("on_time", onTime == null ? null : thousandths(onTime))
                .put("on_time_span_ms", group.whole().ms())
                .put("consumers", group.consumers())
                .put(
                        "consumers_gone",
                        group.members().stream().filter(GroupCase.Member::gone).count())
                .put("consumers_needed", Capacity.consumersNeeded(group))
                .put("consumer_rate", group.capacity() == 0 ? null : thousandths(group.capacity()))
                .put("service_ms", group.serviceMs() == 0 ? null : thousandths(group.serviceMs()))
                .put("growing", group.growing())
                .put("breaker", breaker(group))
                .put("paused", group.spec().paused())
                .put("dead_letters", now.deadLetters())
                .put("undoable", now.undoable())
                .put("reset_id", now.undoable() ? Long.valueOf(now.resetId()) : null);
        now.cures().stream().map(each -> Fields.word(each.cure())).forEach(out.putArray("cures")::add);
        ObjectNode byPriority = out.putObject("lag_by_priority");
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT; priority++) {
            byPriority.put(Integer.toString(priority), now.lag(priority));
        }
        Totals totals = now.totals();
        out.putObject("totals")
                .put("enqueued", totals.enqueued())
                .put("replayed", totals.replayed())
                .put("acked", totals.acked())
                .put("ignored", totals.ignored())
                .put("dead", totals.dead())
                .put("expired", totals.expired())
                .put("superseded", totals.superseded())
                .put("skipped", totals.skipped())
                .put("evicted", totals.evicted());
        return out;
    }

    static String breaker(GroupCase group) {
        Breaker.State state = group.group().breaker();
        return state == null ? "off" : Fields.word(state);
    }

    private static double thousandths(double number) {
        return Math.round(number * 1000) / 1000.0;
    }
}
