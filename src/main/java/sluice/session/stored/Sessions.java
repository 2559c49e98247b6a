package sluice.session.stored;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.MessageFormat;
import sluice.record.Records;
import sluice.record.ShardContext;
import sluice.session.ClientConnection;
import sluice.session.Drops;
import sluice.session.DueWill;
import sluice.session.SessionSettings;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;
import sluice.session.Will;
import sluice.setting.Refusal;
import sluice.setting.Units;

/**
 * All the persistent sessions of one shard, and the entry to their rules. A method that throws a {@link Refusal} has
 * changed nothing. The owner calls {@link #work} after each few calls, then {@link #save} before it commits.
 */
public final class Sessions {
    /** @param stored false if the connection is left to keep a session of its own, in memory */
    public record Opened(boolean stored, boolean resumed, long createdAtMs, List<Subscription> subscriptions) {
        public static final Opened IN_MEMORY = new Opened(false, false, 0, List.of());
    }

    /** Each of the long jobs adds about this much to a batch. */
    private static final long SLICE_BYTES = 2 << 20;

    private static final int NO_LOCAL = 1 << 2;
    private static final int RETAIN_AS_PUBLISHED = 1 << 3;

    private final ShardContext context;
    private final Records records;

    private final SubscriptionTable table;
    private final Map<String, StoredSession> byClientId = new ConcurrentHashMap<>();
    private final Timers timers;
    private final Mailboxes mailboxes;
    private final FanOut fanOut;
    private final AwaitingPubrel awaitingPubrel;
    private final Collection<DueWill> dueWills = new ConcurrentLinkedQueue<>();
    private long clockVersion;

    /** Loads what the host's records hold into an empty table. */
    public Sessions(ShardContext context, Supplier<SessionSettings> settings, SubscriptionTable table, Drops drops) {
        this.context = context;
        this.records = context.records();

        this.table = table;
        timers = new Timers(context.clock());
        clockVersion = context.clock().version();
        mailboxes = new Mailboxes(context, settings, drops, timers);
        fanOut = new FanOut(context, table, mailboxes, this::find, drops);
        awaitingPubrel = new AwaitingPubrel(records);
        load();
    }

    private void load() {
        Map<String, String> texts = new HashMap<>();
        SessionKeys.forEach(
                records,
                Kind.SESSION,
                (clientId, key, value) -> byClientId.put(
                        clientId,
                        StoredSession.read(clientId, value, text -> texts.computeIfAbsent(text, same -> same))));
        SessionKeys.forEach(
                records,
                Kind.SESSION_BACKLOG,
                (clientId, key, value) -> loaded(clientId).backlog.load(value));
        SessionKeys.forEach(records, Kind.SESSION_SUBSCRIPTION, (clientId, key, value) -> {
            int options = value.getByte();
            Subscription subscription = new Subscription(
                    key.getText(),
                    options & 0b11,
                    (options & NO_LOCAL) != 0,
                    (options & RETAIN_AS_PUBLISHED) != 0,
                    value.getVarInt());
            loaded(clientId).subscriptions.add(table.add(loaded(clientId), subscription, 0));
        });
        for (StoredSession session : byClientId.values()) {
            if (session.disconnectedAtMs == StoredSession.ONLINE) {
                session.disconnectedAtMs = context.nowMs();
                write(session);
            }
            timers.update(session);
        }
    }

    private StoredSession loaded(String clientId) {
        return requireNonNull(byClientId.get(clientId));
    }

    /** Safe on any thread. */
    public SubscriptionTable table() {
        return table;
    }

    /** Safe on any thread. */
    public @Nullable StoredSession find(String clientId) {
        return byClientId.get(clientId);
    }

    public Collection<StoredSession> all() {
        return byClientId.values();
    }

    public Mailboxes mailboxes() {
        return mailboxes;
    }

    public FanOut fanOut() {
        return fanOut;
    }

    public AwaitingPubrel awaitingPubrel() {
        return awaitingPubrel;
    }

    /** The session, if this is still its connection. */
    public @Nullable StoredSession attached(String clientId, ClientConnection link) {
        StoredSession session = find(clientId);
        return session != null && link.equals(session.link()) ? session : null;
    }

    /**
     * Safe on any thread.
     *
     * @throws Refusal if the client id has another user's session
     */
    public void checkOwner(OpenRequest request) {
        StoredSession session = find(request.clientId());
        if (session != null) {
            request.checkMayReplace(session.connectionInfo);
        }
    }

    /** Any earlier connection of that client id must have been closed. */
    public Opened open(OpenRequest request) {
        checkOwner(request);
        StoredSession session = find(request.clientId());
        boolean resumed = session != null
                && !request.connectionInfo().cleanStart()
                && context.nowMs() < session.endsAtMs(context.clock());
        if (session != null && !resumed) {
            end(session);
            session = null;
        }
        if (session == null) {
            if (request.expiryMs() == 0) {
                return Opened.IN_MEMORY;
            }
            session = new StoredSession(request.clientId(), request.connectionInfo(), context.wallMs());
            byClientId.put(session.clientId(), session);
        }
        takeWill(session, context.nowMs() >= session.willDueMs(context.clock()));
        Will will = request.will();
        if (will != null) {
            ByteWriter row = new ByteWriter(will.message().weight());
            MessageFormat.write(will.message(), row);
            records.put(session.key(Kind.SESSION_WILL), row.toBytes());
            session.willDelayMs = will.delayMs();
        }
        session.connectionInfo = request.connectionInfo();
        session.expiryMs = request.expiryMs();
        session.disconnectedAtMs = StoredSession.ONLINE;
        session.attachment = new Attachment(request.link(), request.window(), session.backlog.next);
        write(session);
        mailboxes.wake(session);
        session.subscriptions.forEach(table::presenceChanged);
        return new Opened(true, resumed, session.createdAtMs(), session.subscriptions());
    }

    /** Its connection has ended. */
    public void close(StoredSession session, long expiryMs, boolean keepWill) {
        session.attachment = null;
        session.subscriptions.forEach(table::presenceChanged);
        session.expiryMs = expiryMs;
        session.disconnectedAtMs = context.nowMs();
        if (!keepWill || session.willDelayMs == 0) {
            takeWill(session, keepWill);
        }
        if (expiryMs == 0) {
            end(session);
        } else {
            write(session);
        }
    }

    /** Deletes a session that is offline, and publishes its will if that has been waiting. */
    public void end(StoredSession session) {
        takeWill(session, true);
        session.subscriptions().forEach(subscription -> unsubscribe(session, subscription.filter()));
        awaitingPubrel.abandon(session);
        records.delete(session.key(Kind.SESSION));
        mailboxes.discard(session);
        timers.cancel(session);
        session.attachment = null;
        byClientId.remove(session.clientId());
    }

    public void subscribe(StoredSession session, Subscription subscription) {
        SubscriptionTable.Entry existing = session.find(subscription.filter());
        if (existing == null) {
            table.checkRoom();
            session.subscriptions.add(table.add(session, subscription, fanOut.mark()));
        } else {
            existing.replace(subscription);
        }
        int options = subscription.qos()
                | (subscription.noLocal() ? NO_LOCAL : 0)
                | (subscription.retainAsPublished() ? RETAIN_AS_PUBLISHED : 0);
        records.put(
                SessionKeys.subscription(session.clientId(), subscription.filter()),
                new ByteWriter(16).putByte(options).putVar(subscription.id()).toBytes());
    }

    public void unsubscribe(StoredSession session, String filter) {
        SubscriptionTable.Entry existing = session.find(filter);
        if (existing != null) {
            session.subscriptions.remove(existing);
            table.remove(existing);
            records.delete(SessionKeys.subscription(session.clientId(), filter));
        }
    }

    /** Safe on any thread. */
    public boolean hasDueWills() {
        return !dueWills.isEmpty();
    }

    /** The wills that have come due. The owner stores them before it commits. */
    public List<DueWill> takeDueWills() {
        List<DueWill> wills = List.copyOf(dueWills);
        dueWills.clear();
        return wills;
    }

    /** Runs timers and hands out messages. Returns when to be called again even if nothing else happens. */
    public long work() {
        long nowMs = context.nowMs();
        if (clockVersion != context.clock().version()) {
            clockVersion = context.clock().version();
            all().forEach(this::reschedule);
        }
        for (long until = mailboxes.batchBytes() + SLICE_BYTES;
                timers.nextDueMs() <= nowMs && mailboxes.batchBytes() < until; ) {
            fire(timers.first(), nowMs);
        }
        fanOut.work(mailboxes.batchBytes() + SLICE_BYTES);
        boolean more = mailboxes.handOver(mailboxes.batchBytes() + SLICE_BYTES);
        return more || fanOut.isBusy() ? nowMs : timers.nextDueMs();
    }

    /** Writes what is still only in memory. Every batch that is committed must include it. */
    public void save() {
        mailboxes.save();
    }

    private void reschedule(StoredSession session) {
        if (session.backlog.sweepAtMs != Units.INFINITE) {
            session.backlog.sweepAtMs = context.nowMs();
        }
        timers.update(session);
        mailboxes.wake(session);
    }

    private void fire(StoredSession session, long nowMs) {
        if (session.endsAtMs(context.clock()) <= nowMs) {
            end(session);
        } else if (session.willDueMs(context.clock()) <= nowMs) {
            takeWill(session, true);
            write(session);
        } else {
            mailboxes.sweep(session);
            timers.update(session);
        }
    }

    private void takeWill(StoredSession session, boolean publish) {
        if (session.willDelayMs != Units.INFINITE) {
            byte[] key = session.key(Kind.SESSION_WILL);
            if (publish) {
                dueWills.add(new DueWill(
                        MessageFormat.read(new ByteReader(requireNonNull(records.get(key)))), session.connectionInfo));
            }
            records.delete(key);
            session.willDelayMs = Units.INFINITE;
        }
    }

    private void write(StoredSession session) {
        records.put(session.key(Kind.SESSION), session.toBytes());
        timers.update(session);
    }
}
