package sluice.insight.incident;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.engine.runtime.Shard;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.setting.Json;

/** Keeps the incidents in the first shard, a document for each. */
public final class IncidentStore {
    private final Shard shard;

    public IncidentStore(Shard first) {
        shard = first;
    }

    public CompletableFuture<List<Incident>> load() {
        return shard.ask(state -> state.context().records().scanPrefix(key().toBytes(), Integer.MAX_VALUE).stream()
                .map(row -> Incident.fromStoredJson(Json.read(row.value())))
                .toList());
    }

    public void save(Incidents.Writes writes) {
        writes.saved()
                .forEach((id, json) -> shard.tell(state -> {
                    if (json == null) {
                        state.context().records().delete(key().putText(id).toBytes());
                    } else {
                        state.context().records().put(key().putText(id).toBytes(), Json.write(json));
                    }
                }));
    }

    private static ByteWriter key() {
        return Kind.DOCUMENT.key().putText("incident");
    }
}
