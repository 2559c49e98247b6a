package sluice.cluster.link;

import com.fasterxml.jackson.databind.node.ObjectNode;
import sluice.setting.Json;

/** What a link, or a stream of one, is opened for. The values are part of the protocol. */
final class Purpose {
    static final String STATUS = "status";
    static final String RELOAD = "reload";

    /** To have a node read its files as for a reload, and apply nothing. */
    static final String CHECK_RELOAD = "check_reload";
    /** To have a node hand its shards over, or take its share again. */
    static final String DRAIN = "drain";

    /** To make it a {@link SharedLink}. Only {@link #RPC} also has a link to itself; the rest are streams. */
    static final String STREAMS = "streams";

    /** To have the clients that a stopping node relays answered and disconnected. */
    static final String LEAVING = "leaving";

    /** To relay one client. */
    static final String CLIENT = "client";
    /** To carry a node's requests to one shard. */
    static final String RPC = "rpc";

    private Purpose() {}

    static ObjectNode request(String purpose) {
        return Json.object().put("purpose", purpose);
    }
}
