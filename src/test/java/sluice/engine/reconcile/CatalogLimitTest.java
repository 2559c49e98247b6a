package sluice.engine.reconcile;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.CatalogLimit;
import sluice.queue.partition.Layout;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.record.ShardId;
import sluice.simulation.Simulation;

class CatalogLimitTest {
    private static final CatalogLimit FIVE = new CatalogLimit(5 * 11 * 1024);

    private final DeclaredChanges.Declared live = declared("a", "default", "audit");
    private final Catalog three = new Catalog(List.of(new Catalog.OfShard(
            MqSettings.DEFAULT,
            List.of(new Catalog.Entry(1, live.spec(), live.groups(), Layout.whole(1, ShardId.ALONE), Map.of())),
            Map.of())));

    private static DeclaredChanges.Declared declared(String queue, String... groups) {
        return new DeclaredChanges.Declared(
                QueueSpec.parse(Simulation.json("topic_filter = t, name = " + queue), ""),
                Stream.of(groups)
                        .map(name -> GroupSpec.parse(queue, Simulation.json("name = " + name), ""))
                        .toList());
    }

    private long added(DeclaredChanges.Declared... queues) {
        DeclaredChanges changes = new DeclaredChanges(three.queues(), Map.of(), MqSettings.DEFAULT);
        for (DeclaredChanges.Declared queue : queues) {
            changes.queue(queue.spec());
            queue.groups().forEach(group -> changes.group(queue.spec().name(), group));
        }
        return changes.added();
    }

    @Test
    void queuesAndGroupsCountTogetherAndTheRefusalNamesTheCure() {
        FIVE.checkRoom(three, 2);
        assertThatThrownBy(() -> FIVE.checkRoom(three, 3)).hasMessageContainingAll("would be 6", "holds 5", "-Xmx");
    }

    @Test
    void aFileCountsOnlyWhatItAddsWithEachNewQueuesDefaultGroup() {
        FIVE.checkRoom(three, added(live, declared("b")));
        assertThatThrownBy(() -> FIVE.checkRoom(three, added(live, declared("b", "extra"))))
                .hasMessageContaining("would be 6");
    }

    @Test
    void whatIsStoredAlreadyIsNeverRefused() {
        assertThatCode(() -> new CatalogLimit(0).checkRoom(three, added(live))).doesNotThrowAnyException();
    }
}
