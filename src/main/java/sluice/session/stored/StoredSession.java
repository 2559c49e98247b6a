package sluice.session.stored;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.ShardClock;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Principal;
import sluice.session.Subscriber;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;
import sluice.setting.Units;

/** What memory holds of one persistent session. Only its {@link Subscriber} side and its visit are safe off the shard's thread. */
public final class StoredSession implements Subscriber {
    /** In place of the time of disconnection. */
    static final long ONLINE = 0;

    final Backlog backlog = new Backlog();
    final List<SubscriptionTable.Entry> subscriptions = new ArrayList<>(1);

    volatile ConnectionInfo connectionInfo;
    long expiryMs;
    long disconnectedAtMs = ONLINE;

    /** {@link Units#INFINITE} without a will. */
    long willDelayMs = Units.INFINITE;

    /** Its place among the timers. */
    long dueMs = Units.INFINITE;

    volatile @Nullable Attachment attachment;

    private final String clientId;
    private final long createdAtMs;

    StoredSession(String clientId, ConnectionInfo connectionInfo, long createdAtMs) {
        this.clientId = clientId;
        this.connectionInfo = connectionInfo;
        this.createdAtMs = createdAtMs;
    }

    @Override
    public String clientId() {
        return clientId;
    }

    @Override
    public boolean isStored() {
        return true;
    }

    @Override
    public @Nullable ClientConnection link() {
        Attachment now = attachment;
        return now == null ? null : now.link;
    }

    public ConnectionInfo connectionInfo() {
        return connectionInfo;
    }

    public long createdAtMs() {
        return createdAtMs;
    }

    /** In shard time; zero while it is online. */
    public long disconnectedAtMs() {
        return disconnectedAtMs;
    }

    public long expiryMs() {
        return expiryMs;
    }

    public List<Subscription> subscriptions() {
        return subscriptions.stream().map(SubscriptionTable.Entry::subscription).toList();
    }

    public long waiting() {
        return backlog.waiting();
    }

    public int inflight() {
        return backlog.inflight.length;
    }

    public long dropped() {
        return backlog.dropped;
    }

    long endsAtMs(ShardClock clock) {
        return disconnectedAtMs == ONLINE ? Units.INFINITE : clock.deadlineMs(disconnectedAtMs, expiryMs);
    }

    long willDueMs(ShardClock clock) {
        return disconnectedAtMs == ONLINE || willDelayMs == Units.INFINITE
                ? Units.INFINITE
                : clock.deadlineMs(disconnectedAtMs, willDelayMs);
    }

    SubscriptionTable.@Nullable Entry find(String filter) {
        return subscriptions.stream()
                .filter(entry -> entry.subscription().filter().equals(filter))
                .findAny()
                .orElse(null);
    }

    byte[] key(Kind kind) {
        return SessionKeys.of(kind, clientId).toBytes();
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(96).putText(connectionInfo.username()).putText(connectionInfo.host());
        out.putVar(connectionInfo.port()).putText(connectionInfo.listener()).putByte(connectionInfo.protocolLevel());
        out.putVar(connectionInfo.keepAliveSeconds())
                .putByte(connectionInfo.cleanStart() ? 1 : 0)
                .putVar(connectionInfo.connectedAtMs());
        out.putVar(createdAtMs)
                .putVar(expiryMs)
                .putVar(disconnectedAtMs)
                .putVar(willDelayMs)
                .putByte(connectionInfo.authenticated() ? 1 : 0);
        Principal principal = connectionInfo.principal();
        if (principal != null) {
            principal.write(out);
        }
        return out.toBytes();
    }

    /** @param shared gives one instance of a text that many sessions have in common */
    static StoredSession read(String clientId, ByteReader in, UnaryOperator<String> shared) {
        ConnectionInfo connectionInfo = new ConnectionInfo(
                shared.apply(in.getText()),
                false,
                shared.apply(in.getText()),
                in.getVarInt(),
                shared.apply(in.getText()),
                in.getByte(),
                in.getVarInt(),
                in.getByte() == 1,
                in.getVar(),
                null);
        StoredSession session = new StoredSession(clientId, connectionInfo, in.getVar());
        session.expiryMs = in.getVar();
        session.disconnectedAtMs = in.getVar();
        session.willDelayMs = in.getVar();
        // The first release did not store this byte.
        if (in.hasMore() && in.getByte() == 1) {
            session.connectionInfo = connectionInfo.asAuthenticated(in.hasMore() ? Principal.read(in, shared) : null);
        }
        return session;
    }
}
