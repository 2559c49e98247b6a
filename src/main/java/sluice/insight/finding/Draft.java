package sluice.insight.finding;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.Stretch;
import sluice.queue.TopNames;
import sluice.queue.progress.ErrorCounts;
import sluice.setting.Json;

/** A finding that is being put together. */
public final class Draft {
    private static final int MAX_LISTED = 10;

    private final Code code;
    private final Severity severity;
    private final @Nullable String queue;
    private final @Nullable String group;
    private final ObjectNode evidence = Json.object();
    private final List<Action> actions = new ArrayList<>();
    private double weight = 1;
    private @Nullable Set<String> onlyQueues;

    public Draft(Code code, Severity severity, @Nullable String queue, @Nullable String group) {
        this.code = code;
        this.severity = severity;
        this.queue = queue;
        this.group = group;
    }

    public static Draft of(Code code, Severity severity) {
        return new Draft(code, severity, null, null);
    }

    public static Draft of(Code code, Severity severity, QueueCase queue) {
        return new Draft(code, severity, queue.name(), null);
    }

    public static Draft of(Code code, Severity severity, GroupCase group) {
        return new Draft(code, severity, group.queueName(), group.name())
                .with("lag", group.group().lag());
    }

    public Draft with(String name, long count) {
        evidence.put(name, count);
        return this;
    }

    public Draft with(String name, double figure) {
        Json.putNumber(evidence, name, Say.round(figure));
        return this;
    }

    public Draft with(String name, String text) {
        evidence.put(name, text);
        return this;
    }

    public Draft with(String name, JsonNode tree) {
        evidence.set(name, tree);
        return this;
    }

    public Draft with(String name, List<String> texts) {
        texts.stream().limit(MAX_LISTED).forEach(evidence.putArray(name)::add);
        return this;
    }

    public Draft with(String name, TopNames.Top top) {
        ArrayNode rows = evidence.putArray(name);
        top.names()
                .forEach(each -> rows.addObject()
                        .put("name", each.name())
                        .put("share", Say.round(Stretch.share(each.count(), top.total()))));
        return this;
    }

    public Draft withErrors(List<ErrorCounts.Reason> errors) {
        ArrayNode rows = evidence.putArray("errors");
        errors.stream()
                .limit(MAX_LISTED)
                .forEach(each -> rows.addObject().put("reason", each.reason()).put("count", each.count()));
        return this;
    }

    /** The rates that every finding about a backlog shares. */
    public Draft withRates(GroupCase group) {
        Stretch now = group.current();
        with("in_rate", now.inRate()).with("out_rate", now.outRate()).with("gap", now.gap());
        evidence.put("drain_eta_ms", group.drainEtaMs());
        return with("consumers", group.consumers());
    }

    public Draft weighing(double factor) {
        weight = factor;
        return this;
    }

    public Draft affecting(Set<String> queues) {
        onlyQueues = queues;
        return this;
    }

    public Draft action(Action action) {
        actions.add(action);
        return this;
    }

    public Draft actions(List<Action> more) {
        actions.addAll(more);
        return this;
    }

    /** Ends it with its one sentence, as {@link Phrase#of} takes it. */
    public Finding say(String en, String zh, Object... values) {
        return new Finding(
                code,
                severity,
                queue,
                group,
                Phrase.of(en, zh, values),
                evidence,
                List.copyOf(actions),
                weight,
                onlyQueues);
    }
}
