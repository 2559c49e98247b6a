package sluice.http.connector;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.message.PostedBody;
import sluice.setting.Refusal;

/** What HTTP needs of the server's sources and sinks, which it may not know itself. No method blocks. */
public interface Connectors {
    /** A row for each source. */
    List<JsonNode> sources();

    /** A row for each sink. */
    List<JsonNode> sinks();

    /** Why a webhook request's body is not worth reading, or null if it is. */
    @Nullable
    Refusal admit(@Nullable String token, String host);

    /** Counts a webhook body that was too large to read. */
    void turnedAway(Refusal refusal);

    /** Stores webhook bodies in order, and gives null for each that is synced. */
    CompletableFuture<List<@Nullable Refusal>> ingest(List<PostedBody> bodies);
}
