package sluice.server;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.auth.LoginStatus;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.http.connector.Connectors;
import sluice.insight.trend.Edges;
import sluice.message.PostedBody;
import sluice.message.TopicFilter;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.sink.SinkStatus;
import sluice.sink.Sinks;
import sluice.source.SourceStatus;
import sluice.source.Sources;

/** The sources and sinks of this process, and what HTTP and the doctor see of them on all nodes together. */
final class SourcesAndSinks implements Connectors, AutoCloseable {
    private final Sources sources;
    private final Sinks sinks;
    private final Supplier<Collection<NodeStatus>> otherNodes;

    /** Sources wait for {@link #apply}, so that a start that fails takes no messages from a broker. */
    SourcesAndSinks(Engine engine, Settings settings, Supplier<Collection<NodeStatus>> otherNodes) {
        this.otherNodes = otherNodes;
        sources = new Sources(engine, settings.mqtt().limits().maxPacketBytes());

        sinks = Sinks.start(settings.sinks(), engine);
        engine.shardManager()
                .whenShardsChange(() -> CompletableFuture.allOf(sinks.followShards(), sources.followShards()));
    }

    NodeStatus ownStatus(LoginStatus logins) {
        return new NodeStatus(logins, sources.status(), sinks.status());
    }

    private List<SourceStatus> allSources() {
        return sum(
                sources.status(),
                NodeStatus::sources,
                source -> source.type() + " " + source.name(),
                SourceStatus::plus);
    }

    private List<SinkStatus> allSinks() {
        return sum(sinks.status(), NodeStatus::sinks, SinkStatus::name, SinkStatus::plus);
    }

    /** The rows are this node's, since the others' may be from before a reload. */
    private <T> List<T> sum(
            List<T> own, Function<NodeStatus, List<T>> rows, Function<T, String> name, BinaryOperator<T> plus) {
        Map<String, T> byName = new LinkedHashMap<>();
        own.forEach(row -> byName.put(name.apply(row), row));
        otherNodes.get().stream()
                .flatMap(node -> rows.apply(node).stream())
                .forEach(row -> byName.computeIfPresent(name.apply(row), (same, soFar) -> plus.apply(soFar, row)));
        return List.copyOf(byName.values());
    }

    void apply(Settings settings) {
        sources.apply(settings.sources());
        sinks.reload(settings.sinks());
    }

    Edges edges() {
        List<SourceStatus> all = allSources();
        return new Edges(
                all.stream()
                        .filter(source -> source.state() == SourceStatus.State.DOWN
                                || source.state() == SourceStatus.State.SUBSCRIPTION_REFUSED)
                        .map(source -> down(
                                source.name(), source.lastError(), source.sinceMs(), sources.topicsOf(source.name())))
                        .toList(),
                sinksIn(SinkStatus.State.DOWN),
                sinksIn(SinkStatus.State.THROTTLED),
                all.stream()
                        .filter(source -> source.type().equals("webhook"))
                        .flatMap(source -> source.rejected().entrySet().stream())
                        .collect(Collectors.toMap(count -> Fields.word(count.getKey()), Map.Entry::getValue)),
                all.stream().mapToLong(SourceStatus::unmatched).sum(),
                all.stream().mapToLong(SourceStatus::unmatchedKept).sum(),
                all.stream()
                        .flatMap(source -> source.unmatchedTopics().stream())
                        .distinct()
                        .toList());
    }

    private List<Edges.Down> sinksIn(SinkStatus.State state) {
        return allSinks().stream()
                .filter(sink -> sink.state() == state)
                .map(sink -> down(sink.name(), sink.lastError(), sink.sinceMs(), List.of()))
                .toList();
    }

    private static Edges.Down down(String name, @Nullable String error, long sinceMs, List<TopicFilter> topics) {
        return new Edges.Down(name, Objects.requireNonNullElse(error, ""), sinceMs, topics);
    }

    @Override
    public List<JsonNode> sources() {
        return allSources().stream().<JsonNode>map(SourceStatus::toJson).toList();
    }

    @Override
    public List<JsonNode> sinks() {
        return allSinks().stream().<JsonNode>map(SinkStatus::toJson).toList();
    }

    @Override
    public @Nullable Refusal admit(@Nullable String token, String host) {
        return sources.webhook().admit(token, host);
    }

    @Override
    public void turnedAway(Refusal refusal) {
        sources.webhook().turnedAway(refusal);
    }

    @Override
    public CompletableFuture<List<@Nullable Refusal>> ingest(List<PostedBody> bodies) {
        return sources.webhook().ingest(bodies);
    }

    @Override
    public void close() {
        try (sinks) {
            sources.close();
        }
    }
}
