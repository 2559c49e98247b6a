package sluice.server;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import sluice.auth.LoginStatus;
import sluice.setting.Json;
import sluice.sink.SinkStatus;
import sluice.source.SourceStatus;

/** What one process knows of its own logins, sources and sinks. Nodes tell each other theirs. */
record NodeStatus(LoginStatus logins, List<SourceStatus> sources, List<SinkStatus> sinks) {
    /** A later release may add fields. */
    private static final ObjectMapper MAPPER =
            Json.MAPPER.copy().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    static NodeStatus of(JsonNode json) {
        return MAPPER.convertValue(json, NodeStatus.class);
    }

    JsonNode toJson() {
        return MAPPER.valueToTree(this);
    }
}
