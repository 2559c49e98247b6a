package sluice.session.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.MessageFormat;
import sluice.record.Records;
import sluice.record.ShardContext;
import sluice.session.Copy;
import sluice.session.Drop;
import sluice.session.Drops;
import sluice.session.Outgoing;
import sluice.session.RecipientSelector;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;

/**
 * Copies a message to the stored sessions that subscribe to it. One with more copies than fit in a batch is stored
 * once and copied in slices, and later messages wait behind it so that each session sees them in order.
 */
public final class FanOut {
    /**
     * @param place copies are made in this order, and the last one made is noted
     * @param createdAtMs tells the session from a later one of the same client
     */
    private record Pending(String place, String clientId, long createdAtMs, Outgoing message) {}

    /** Numbers from here have the same length, so they sort as text. */
    private static final long FIRST_LISTED_PLACE = 1_000_000_000;

    private static final long MAX_BATCH_BYTES = 6 << 20;
    private static final byte[] PREFIX = Kind.FAN_OUT.key().toBytes();
    private static final byte[] PROGRESS = Kind.FAN_OUT_PROGRESS.key().toBytes();

    private final ShardContext context;
    private final Records records;
    private final SubscriptionTable table;
    private final Mailboxes mailboxes;
    private final Function<String, @Nullable StoredSession> sessions;
    private final Drops drops;
    private long first;
    private long next;

    /** What is left of the first message; null until it has been matched. */
    private @Nullable Deque<Pending> left;

    FanOut(
            ShardContext context,
            SubscriptionTable table,
            Mailboxes mailboxes,
            Function<String, @Nullable StoredSession> sessions,
            Drops drops) {
        this.sessions = sessions;
        this.drops = drops;
        this.context = context;
        this.records = context.records();
        this.table = table;
        this.mailboxes = mailboxes;
        Records.Entry last = records.lastCommitted(PREFIX, Records.end(PREFIX));
        if (last != null) {
            first = records.scanPrefix(PREFIX, 1).get(0).keyAfter(PREFIX).getLong();
            next = last.keyAfter(PREFIX).getLong() + 1;
        }
    }

    /** @param copies the copies of this message that {@link Copy#needsDisk} */
    public void add(Message message, List<Copy> copies) {
        long bytes = (long) copies.size() * (message.weight() + Mailboxes.ROW_BYTES);
        if (!isBusy() && mailboxes.batchBytes() + bytes <= MAX_BATCH_BYTES) {
            copies.forEach(copy -> mailboxes.add((StoredSession) copy.subscriber(), copy.message()));
            return;
        }
        List<Copy> shared = copies.stream().filter(Copy::shared).toList();
        if (!shared.isEmpty()) {
            putOff(message, shared);
        }
        if (shared.size() < copies.size()) {
            putOff(message, List.of());
        }
    }

    /**
     * @param recipients written down since nobody could work out again whose turn it was in a shared subscription. With
     *     none, the message is for the subscriptions that are not shared
     */
    private void putOff(Message message, List<Copy> recipients) {
        ByteWriter row = new ByteWriter(message.weight()).putVar(context.nowMs());
        MessageFormat.write(message, row);
        for (Copy copy : recipients) {
            StoredSession session = (StoredSession) copy.subscriber();
            Outgoing outgoing = copy.message();
            row.putText(session.clientId()).putVar(session.createdAtMs());
            row.putByte(outgoing.qos()).putByte(outgoing.retain() ? 1 : 0);
            row.putVar(outgoing.subscriptionIds().stream().findFirst().orElse(Subscription.NO_ID));
        }
        records.put(key(next++), row.toBytes());
    }

    /** A subscription that is made now gets no message with a lower number. */
    long mark() {
        return next;
    }

    boolean isBusy() {
        return first < next;
    }

    void work(long untilBatchBytes) {
        while (isBusy() && mailboxes.batchBytes() < untilBatchBytes) {
            Deque<Pending> copies = left != null ? left : match();
            String done = "";
            while (!copies.isEmpty() && mailboxes.batchBytes() < untilBatchBytes) {
                Pending copy = copies.remove();
                store(copy);
                done = copy.place();
            }
            if (copies.isEmpty()) {
                records.delete(key(first++));
                records.delete(PROGRESS);
                left = null;
            } else {
                records.put(PROGRESS, done.getBytes(UTF_8));
                left = copies;
            }
        }
    }

    private Deque<Pending> match() {
        ByteReader row = new ByteReader(requireNonNull(records.get(key(first))));
        long receivedAtMs = context.clock().toWall(row.getVar());
        Message message = MessageFormat.read(row);
        String done = new String(Objects.requireNonNullElse(records.get(PROGRESS), Records.NO_VALUE), UTF_8);
        return (row.hasMore() ? listed(row, message, receivedAtMs) : subscribed(message, receivedAtMs))
                .filter(copy -> copy.place().compareTo(done) > 0)
                .sorted(Comparator.comparing(Pending::place))
                .collect(Collectors.toCollection(ArrayDeque::new));
    }

    private Stream<Pending> subscribed(Message message, long receivedAtMs) {
        List<SubscriptionTable.Entry> matches = table.match(message.topic()).stream()
                .filter(entry -> entry.since() <= first && !entry.subscription().isShared())
                .toList();
        return new RecipientSelector()
                .of(message, matches, receivedAtMs).stream()
                        .filter(Copy::needsDisk)
                        .map(copy -> {
                            StoredSession session = (StoredSession) copy.subscriber();
                            return new Pending(
                                    session.clientId(), session.clientId(), session.createdAtMs(), copy.message());
                        });
    }

    private static Stream<Pending> listed(ByteReader row, Message message, long receivedAtMs) {
        Stream.Builder<Pending> copies = Stream.builder();
        for (long place = FIRST_LISTED_PLACE; row.hasMore(); place++) {
            String clientId = row.getText();
            long createdAtMs = row.getVar();
            int qos = row.getByte();
            boolean retain = row.getByte() != 0;
            int id = row.getVarInt();
            List<Integer> ids = id == Subscription.NO_ID ? List.of() : List.of(id);
            Outgoing outgoing = new Outgoing(message, qos, retain, ids, message.expiresAtMs(receivedAtMs));
            copies.add(new Pending(Long.toString(place), clientId, createdAtMs, outgoing));
        }
        return copies.build();
    }

    private void store(Pending copy) {
        StoredSession session = sessions.apply(copy.clientId());
        if (session != null && session.createdAtMs() == copy.createdAtMs()) {
            mailboxes.add(session, copy.message());
        } else {
            drops.add(Drop.SESSION_ENDED, 1);
        }
    }

    private static byte[] key(long number) {
        return Kind.FAN_OUT.key().putLong(number).toBytes();
    }
}
