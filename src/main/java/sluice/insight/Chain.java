package sluice.insight;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.ChainStage;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Say;
import sluice.insight.rule.backlog.Capacity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Stretch;
import sluice.setting.Fields;
import sluice.setting.Json;

/**
 * The way of one group's messages, with the link that slows it.
 *
 * @param cause the first warning that is about speed; null if there is none
 */
public record Chain(
        GroupCase group, ServerCase server, @Nullable Finding cause) {
    public ObjectNode toJson() {
        ChainStage slow = cause == null ? null : cause.code().link();
        ObjectNode out = Json.object()
                .put("queue", group.queueName())
                .put("group", group.name())
                .put("lag", group.group().lag())
                .put("slow_link", slow == null ? null : Fields.word(slow))
                .put("cause", cause == null ? null : Fields.word(cause.code()));
        Stretch now = group.current();
        out.putObject("producers").put("rate", Say.round(group.inRate()));
        out.putObject("disk")
                .put("commit_ms", Say.round(server.commitMs()))
                .put("busy_share", Say.round(server.diskBusyShare()))
                .put("free_bytes", server.now().disk().freeBytes());
        out.putObject("consumers")
                .put("count", group.consumers())
                .put("needed", Capacity.consumersNeeded(group))
                .put("inflight", group.group().inflight())
                .put("rate", Say.round(group.outRate()));
        out.putObject("downstream")
                .put("service_ms", Say.round(group.serviceMs()))
                .put("failure_share", Say.round(now.failureShare()))
                .put("breaker", GroupProgress.breaker(group));
        return out;
    }
}
