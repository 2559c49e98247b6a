package sluice.http;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.http.connector.Connectors;
import sluice.message.PostedBody;
import sluice.setting.Refusal;

/** A server with no sources and no sinks. */
public final class NoConnectors implements Connectors {
    @Override
    public List<JsonNode> sources() {
        return List.of();
    }

    @Override
    public List<JsonNode> sinks() {
        return List.of();
    }

    @Override
    public Refusal admit(String token, String host) {
        return Refusal.notFound("The webhook is off.");
    }

    @Override
    public void turnedAway(Refusal refusal) {
        throw new AssertionError("No request is admitted.");
    }

    @Override
    public CompletableFuture<List<Refusal>> ingest(List<PostedBody> bodies) {
        throw new AssertionError("No request is admitted.");
    }
}
