package sluice.cluster;

import java.util.function.Supplier;
import sluice.cluster.journal.JournalLog;
import sluice.cluster.journal.Trimmer;
import sluice.engine.Engine;
import sluice.engine.runtime.Scheduler;
import sluice.store.ReplicaDirectory;

/**
 * What the replicas of one node share. A simulation supplies its own journal, directory and transport.
 *
 * @param run as {@link Member#run}
 * @param lead as {@link NodeServices#lead}
 * @param checkJournal called before each claim; it throws if the topic has been replaced or made unsafe
 */
public record ReplicaContext(
        String nodeId,
        String run,
        Engine engine,
        Supplier<NodeServices.Lead> lead,
        JournalLog journal,
        Runnable checkJournal,
        Trimmer.Policy trimming,
        ReplicaDirectory directory,
        ReplicaTransport transport) {

    Scheduler scheduler() {
        return engine.shards().scheduler();
    }
}
