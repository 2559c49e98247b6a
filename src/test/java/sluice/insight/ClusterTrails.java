package sluice.insight;

import java.util.List;
import sluice.engine.metadata.Catalog;
import sluice.engine.state.ShardState;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Sample;
import sluice.insight.trend.Surroundings;
import sluice.insight.trend.Trails;
import sluice.insight.trend.Window;

/** What the doctor makes of the first group of the first queue, from samples that a test takes of each shard. */
public final class ClusterTrails {
    private final PartSamples parts = new PartSamples();
    private final Trails trails;
    private Sample last;

    public ClusterTrails(Window window) {
        trails = new Trails(window);
    }

    public Sample sample(ShardState state) {
        return Sample.of(
                state.queues(),
                state.queues().all(),
                state.context().clock(),
                trails.window().ms());
    }

    public void add(List<Sample> byShard, Catalog catalog) {
        last = parts.join(byShard.get(0).with(byShard), catalog);
        trails.add(
                last,
                new Surroundings(
                        Clinic.ROOMY_DISK,
                        Clinic.QUIET_BROKER,
                        Edges.NONE,
                        List.of(),
                        List.of(),
                        Surroundings.ShardHealth.SINGLE,
                        ClusterHealth.NONE,
                        List.of()));
    }

    public GroupCase group() {
        return trails.study(last).get(0).groups().get(0);
    }
}
