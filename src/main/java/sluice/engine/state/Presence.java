package sluice.engine.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.message.ClientEvent;
import sluice.message.Sender;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardContext;
import sluice.session.ConnectionInfo;
import sluice.session.stored.DueMessages;
import sluice.setting.Fields;
import sluice.setting.Json;

/**
 * Makes the events of one shard's clients. While anything takes them, each connected client has a record, which is
 * committed together with its event. A record of an earlier opening of the shard is a client whose end nobody saw.
 */
public final class Presence {
    /** @param opening tells the opening of the shard that wrote it from all others */
    private record Row(long opening, String username, String host, int port, int level, long connectedAtMs) {
        static Row read(byte[] value) {
            ByteReader in = new ByteReader(value);
            return new Row(in.getLong(), in.getText(), in.getText(), in.getVarInt(), in.getByte(), in.getLong());
        }

        byte[] toBytes() {
            return new ByteWriter(64)
                    .putLong(opening)
                    .putText(username)
                    .putText(host)
                    .putVar(port)
                    .putByte(level)
                    .putLong(connectedAtMs)
                    .toBytes();
        }

        boolean isOf(@Nullable ConnectionInfo connection) {
            return connection != null
                    && connection.port() == port
                    && connection.host().equals(host);
        }
    }

    private static final byte[] PREFIX = Kind.PRESENCE.key().toBytes();
    private static final int ROWS_PER_TURN = 500;

    private final ShardContext context;
    private final Records records;
    private final ConnectedClients clients;
    private final Runnable onDue;
    private final DueMessages due;
    private final long opening;

    /** Where the search for records of earlier openings goes on; null once it is over. */
    private byte @Nullable [] unsearched = PREFIX;

    /** The clients that may have connected while no records were kept. */
    private Iterator<String> unrecorded = Collections.emptyIterator();

    private boolean recording;

    Presence(ShardContext context, ConnectedClients clients, Runnable onDue) {
        this.context = context;
        this.clients = clients;
        this.onDue = onDue;
        records = context.records();
        due = new DueMessages(Kind.CLIENT_EVENT_DUE, records, context.nowMs());
        opening = context.secrets().getAsLong();
        clients.recorded = false;
        onDue.run();
    }

    public DueMessages due() {
        return due;
    }

    public void connected(String clientId, ConnectionInfo connection, long expiryMs) {
        followDemand();
        if (!recording) {
            return;
        }
        Row earlier = find(clientId);
        if (earlier != null && earlier.opening() != opening) {
            disconnected(clientId, earlier, Fields.word(Disconnect.Cause.SERVER_UNAVAILABLE));
        }
        // The event's own time, so that it never precedes the end of the connection that this one took over.
        Row row = row(connection, context.wallMs());
        records.put(key(clientId), row.toBytes());
        publish(
                ClientEvent.CONNECTED,
                clientId,
                row,
                Json.object()
                        .put("keepalive", connection.keepAliveSeconds())
                        .put("clean_start", connection.cleanStart())
                        .put("expiry_interval", expiryMs / 1000));
    }

    /** @param replacedCleanly whether a connection that has taken its client id asked for a clean start */
    public void disconnected(
            String clientId, ConnectionInfo connection, Disconnect.Cause cause, boolean replacedCleanly) {
        Row stored = find(clientId);
        Row row = stored != null && stored.isOf(connection) ? stored : row(connection, connection.connectedAtMs());
        disconnected(
                clientId,
                row,
                switch (cause) {
                    case NORMAL_DISCONNECTION -> "normal";
                    case CONNECTION_LOST -> "tcp_closed";
                    case KEEP_ALIVE_TIMEOUT -> "keepalive_timeout";
                    case ADMINISTRATIVE_ACTION -> "kicked";
                    case SESSION_TAKEN_OVER -> replacedCleanly ? "discarded" : "takenover";
                    default -> Fields.word(cause);
                });
    }

    private void disconnected(String clientId, Row row, String reason) {
        records.delete(key(clientId));
        publish(
                ClientEvent.DISCONNECTED,
                clientId,
                row,
                Json.object().put("reason", reason).put("disconnected_at", context.wallMs()));
    }

    private void publish(ClientEvent event, String clientId, Row row, ObjectNode details) {
        if (!clients.wantedEvents().contains(event)) {
            return;
        }
        ObjectNode json = Json.object()
                .put("event", event.event())
                .put("clientid", clientId)
                .put("username", row.username().isEmpty() ? null : row.username())
                .put("peername", row.host() + ":" + row.port())
                .put("proto_name", row.level() == 3 ? "MQIsdp" : "MQTT")
                .put("proto_ver", row.level())
                .put("connected_at", row.connectedAtMs());
        json.setAll(details);
        json.put("timestamp", context.wallMs());
        due.add(event.message(
                new Sender(clientId, row.username(), row.level(), row.host(), row.port()), Json.write(json)));
        onDue.run();
    }

    /** Returns when to be called again. It waits until the shard takes clients, since only then is the demand known. */
    long work() {
        if (!clients.isOpen()) {
            return Long.MAX_VALUE;
        }
        followDemand();
        if (unsearched != null) {
            endEarlierOpenings(unsearched);
        } else {
            recordSome();
        }
        return unsearched != null || unrecorded.hasNext() ? context.nowMs() : Long.MAX_VALUE;
    }

    private void followDemand() {
        if (recording != clients.wantedEvents().isEmpty()) {
            return;
        }
        recording = !recording;
        // Set before the clients are read, so one that leaves meanwhile is either not read or reports its end.
        clients.recorded = recording;
        unrecorded = recording ? clients.present.keySet().iterator() : Collections.emptyIterator();
        if (!recording) {
            records.deleteRangeIfUsed(PREFIX, Records.end(PREFIX));
        }
    }

    private void endEarlierOpenings(byte[] from) {
        List<Records.Entry> rows = records.scan(from, Records.end(PREFIX), ROWS_PER_TURN);
        unsearched = rows.size() < ROWS_PER_TURN
                ? null
                : Records.after(rows.get(rows.size() - 1).key());
        for (Records.Entry entry : rows) {
            String clientId = entry.keyAfter(PREFIX).getText();
            Row row = Row.read(entry.value());
            // A client with no stored session stays connected while the shard reopens after a failure.
            if (row.opening() != opening && !(recording && row.isOf(clients.present.get(clientId)))) {
                disconnected(clientId, row, Fields.word(Disconnect.Cause.SERVER_UNAVAILABLE));
            }
        }
    }

    private void recordSome() {
        for (int i = 0; i < ROWS_PER_TURN && unrecorded.hasNext(); i++) {
            String clientId = unrecorded.next();
            ConnectionInfo connection = clients.present.get(clientId);
            if (connection != null && find(clientId) == null) {
                records.put(
                        key(clientId),
                        row(connection, connection.connectedAtMs()).toBytes());
            }
        }
    }

    private Row row(ConnectionInfo connection, long connectedAtMs) {
        return new Row(
                opening,
                connection.username(),
                connection.host(),
                connection.port(),
                connection.protocolLevel(),
                connectedAtMs);
    }

    private @Nullable Row find(String clientId) {
        byte[] value = records.get(key(clientId));
        return value == null ? null : Row.read(value);
    }

    private static byte[] key(String clientId) {
        return Kind.PRESENCE.key().putText(clientId).toBytes();
    }
}
