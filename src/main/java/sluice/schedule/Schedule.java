package sluice.schedule;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.message.Due;
import sluice.message.Message;
import sluice.message.TopicFilter;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;

/**
 * All scheduled messages, and the entry to their rules. The owner calls {@link #save} before it commits.
 *
 * <pre>
 * waiting --(due)--> claimed --(taken everywhere)--> published
 *                    claimed --(refused)--> overdue --(a pause)--> claimed
 * waiting, overdue --(cancel, unless a shard has taken it)--> cancelled
 * </pre>
 */
public final class Schedule {
    /** A place in the list of all messages, soonest first. */
    public record Cursor(long deliverAtMs, long number) {
        public static final Cursor START = new Cursor(0, 0);
    }

    /**
     * @param next where the list goes on; null at its end
     * @param waiting how many messages wait in all
     */
    public record Listing(
            List<ScheduledMessage> messages, @Nullable Cursor next, long waiting) {}

    /**
     * Messages to publish. After a crash the same page is given again.
     *
     * @param sequence names the page
     */
    public record Page(long sequence, List<ScheduledMessage> messages) {}

    /** @param progress as in {@link ScheduledMessage} */
    public record Refused(String reason, byte[] progress) {}

    /**
     * @param claimed how many of the chosen messages are being published now. If one is refused, it will wait again
     * @param partlyPublished how many cannot be cancelled, because a shard has taken them
     * @param next where the cancellation goes on; null at its end
     */
    public record Cancellation(
            long cancelled,
            long claimed,
            long partlyPublished,
            @Nullable Cursor next) {}

    /** The pause between two rounds through the overdue messages. */
    public static final long RETRY_MS = 1000;

    /** The pause after a page of overdue messages of which any was refused again. */
    private static final long RETRY_PAGE_MS = 100;

    private static final int PAGE_ROWS = 4096;
    private static final int SLICE_ROWS = 1000;

    /** The search for the next message goes no further, since many cancelled ones may lie beyond. */
    private static final long LOOK_AHEAD_MS = 1000;

    private static final int NUMBERS_PER_MS_BITS = 16;
    private static final byte[] TOTALS = Kind.SCHEDULED_TOTALS.key().toBytes();
    private static final byte[] CLAIM = Kind.SCHEDULED_CLAIM.key().toBytes();

    private final Records records;
    private final ShardClock clock;
    private final DueIndex index;

    private long nextNumber;
    private long scheduled;
    private long published;
    private long cancelled;
    private String refusedTopic = "";
    private String refusal = "";
    private boolean unsaved;

    private @Nullable Claim claim;

    /** Whether the claim has been handed out since the start. */
    private boolean claimIsOut;

    private Cursor retryFrom = Cursor.START;
    private long retryAtMs;

    public Schedule(Records records, ShardClock clock) {
        this.records = records;
        this.clock = clock;
        index = new DueIndex(records, clock);
        // The clock keeps a start from a backup from using a number again.
        nextNumber = clock.nowMs() << NUMBERS_PER_MS_BITS;
        byte[] totals = records.get(TOTALS);
        if (totals != null) {
            ByteReader in = new ByteReader(totals);
            nextNumber = Math.max(nextNumber, in.getVar());
            scheduled = in.getVar();
            published = in.getVar();
            cancelled = in.getVar();
            refusedTopic = in.getText();
            refusal = in.getText();
            index.load(in);
        }
        byte[] claimed = records.get(CLAIM);
        claim = claimed == null ? null : Claim.read(claimed);
    }

    public void save() {
        if (unsaved) {
            unsaved = false;
            ByteWriter out = new ByteWriter(128)
                    .putVar(nextNumber)
                    .putVar(scheduled)
                    .putVar(published)
                    .putVar(cancelled);
            index.save(out.putText(refusedTopic).putText(refusal));
            records.put(TOTALS, out.toBytes());
        }
    }

    /** @param message as it is to be published */
    public ScheduledMessage add(Message message, Due due) {
        DueRange range = due.absolute() ? index.range(DueTimeline.WALL, false) : index.rangeForDelays();
        long dueMs = due.absolute()
                ? Math.max(due.ms(), range.timeline.reachedMs())
                : range.timeline.fromWall(clock.wallMs()) + clock.sinceStepMs() + due.ms();
        ScheduleId id = new ScheduleId(range.timeline.id(), Math.max(0, dueMs), nextNumber++);
        ScheduledMessage added = new ScheduledMessage(id, range.timeline.toWall(dueMs), message, "", Records.NO_VALUE);
        range.add(added);
        scheduled++;
        unsaved = true;
        return added;
    }

    /** The shard time from which {@link #claim} is worth calling, or at which to ask again. */
    public long wakeAtMs() {
        if (claim != null) {
            return claimIsOut ? Long.MAX_VALUE : clock.nowMs();
        }
        long wakeAtMs = Long.MAX_VALUE;
        for (DueRange range : index.ranges()) {
            if (range.count > 0) {
                wakeAtMs = Math.min(wakeAtMs, range.overdue ? retryAtMs : clock.nowMs() + untilDueMs(range));
            }
        }
        return wakeAtMs;
    }

    private static long untilDueMs(DueRange range) {
        long reachedMs = range.timeline.reachedMs();
        if (range.floorMs() <= reachedMs) {
            // This raises the floor to the first message.
            range.scan(null, range.at(0), range.at(reachedMs + LOOK_AHEAD_MS), 1, Long.MAX_VALUE);
        }
        return Math.min(LOOK_AHEAD_MS, range.floorMs() - reachedMs);
    }

    /** The page to publish now, which is the same until it is finished; null if nothing is due. */
    public @Nullable Page claim() {
        if (claim != null) {
            Claim open = claim;
            return handOut(
                    open.sequence(),
                    open.overdue(),
                    open.items().stream()
                            .map(item -> requireNonNull(index.find(item.id()), "a claim without its scheduled message"))
                            .toList());
        }
        List<ScheduledMessage> messages = clock.nowMs() >= retryAtMs ? nextOverdue() : List.of();
        boolean overdue = !messages.isEmpty();
        if (!overdue) {
            messages = index.scan(index.ranges(false), null, Cursor.START, true, PAGE_ROWS)
                    .messages();
            messages.forEach(each -> index.rangeOf(each).claimedTo(each.id()));
        }
        if (messages.isEmpty()) {
            return null;
        }
        Page page = handOut(nextNumber++, overdue, messages);
        records.put(CLAIM, requireNonNull(claim).toBytes());
        unsaved = true;
        return page;
    }

    private List<ScheduledMessage> nextOverdue() {
        DueIndex.Slice slice = index.scan(index.ranges(true), null, retryFrom, false, SLICE_ROWS);
        retryFrom = slice.next() == null ? Cursor.START : slice.next();
        retryAtMs = clock.nowMs() + RETRY_MS;
        return slice.messages();
    }

    private Page handOut(long sequence, boolean overdue, List<ScheduledMessage> messages) {
        claim = new Claim(
                sequence, overdue, messages.stream().map(Claim.Item::of).toList());
        claimIsOut = true;
        return new Page(sequence, messages);
    }

    /**
     * Ends a claim. A page that is no longer the claimed one is ignored.
     *
     * @param refused by their indexes in the page, the messages that are to be tried again
     */
    public void finish(long sequence, Map<Integer, Refused> refused) {
        Claim ended = claim;
        if (ended == null || ended.sequence() != sequence || !claimIsOut) {
            return;
        }
        Map<DueRange, List<Claim.Item>> leaving = new LinkedHashMap<>();
        for (int i = 0; i < ended.items().size(); i++) {
            Claim.Item item = ended.items().get(i);
            DueRange range = index.range(item.id().timeline(), ended.overdue());
            Refused why = refused.isEmpty() ? null : refused.get(i);
            if (why != null) {
                keepOverdue(requireNonNull(range.get(item.id())), why);
            }
            if (why == null || !ended.overdue()) {
                leaving.computeIfAbsent(range, unused -> new ArrayList<>()).add(item);
            }
        }
        leaving.forEach(DueRange::removeClaimed);
        published += ended.items().size() - refused.size();
        if (ended.overdue()) {
            // Even the shortest pause lets a page of messages that are newly due go first.
            retryAtMs =
                    clock.nowMs() + (retryFrom.equals(Cursor.START) ? RETRY_MS : refused.isEmpty() ? 1 : RETRY_PAGE_MS);
        }
        records.delete(CLAIM);
        claim = null;
        unsaved = true;
    }

    private void keepOverdue(ScheduledMessage before, Refused why) {
        ScheduledMessage after =
                new ScheduledMessage(before.id(), before.deliverAtMs(), before.message(), why.reason(), why.progress());
        if (!before.isOverdue()) {
            index.rangeOf(after).add(after);
        } else if (!Arrays.equals(before.progress(), after.progress())) {
            index.rangeOf(after).rewrite(after);
        }
        refusedTopic = before.message().topic();
        refusal = why.reason();
    }

    /**
     * The next messages, soonest first. With a topic, a listing may be short or empty and not be the last.
     *
     * @param key null for any
     * @param topic null for any
     */
    public Listing list(@Nullable String key, @Nullable TopicFilter topic, Cursor from, int limit) {
        DueIndex.Slice slice =
                index.scan(index.ranges(), key, from, false, topic == null ? Math.min(limit, SLICE_ROWS) : SLICE_ROWS);
        List<ScheduledMessage> wanted = new ArrayList<>();
        for (ScheduledMessage each : slice.messages()) {
            if (topic == null || topic.matches(each.message().topic())) {
                if (wanted.size() == limit) {
                    return new Listing(
                            wanted, new Cursor(each.deliverAtMs(), each.id().number()), waiting());
                }
                wanted.add(each);
            }
        }
        return new Listing(wanted, slice.next(), waiting());
    }

    public Cancellation cancel(ScheduleId id) {
        ScheduledMessage found = index.find(id);
        return cancel(found == null ? List.of() : List.of(found), null);
    }

    /** Cancels one slice of the messages with this key. */
    public Cancellation cancel(String key, Cursor from) {
        DueIndex.Slice slice = index.scan(index.ranges(), key, from, false, SLICE_ROWS);
        return cancel(slice.messages(), slice.next());
    }

    private Cancellation cancel(List<ScheduledMessage> chosen, @Nullable Cursor next) {
        Set<ScheduleId> underWay = claim == null || chosen.isEmpty()
                ? Set.of()
                : claim.items().stream().map(Claim.Item::id).collect(Collectors.toSet());
        long claimed = 0;
        long partlyPublished = 0;
        for (ScheduledMessage each : chosen) {
            if (each.isPartlyPublished()) {
                partlyPublished++;
            } else if (underWay.contains(each.id())) {
                claimed++;
            } else {
                index.rangeOf(each).remove(Claim.Item.of(each));
                cancelled++;
                unsaved = true;
            }
        }
        return new Cancellation(chosen.size() - claimed - partlyPublished, claimed, partlyPublished, next);
    }

    private long waiting() {
        return index.ranges().stream().mapToLong(range -> range.count).sum();
    }

    public ScheduleTotals totals() {
        long overdue = 0;
        long overdueMs = 0;
        for (DueRange range : index.ranges(true)) {
            overdue += range.count;
            overdueMs = Math.max(overdueMs, range.timeline.reachedMs() - range.floorMs());
        }
        return new ScheduleTotals(
                scheduled,
                published,
                cancelled,
                waiting(),
                overdue,
                overdueMs,
                overdue == 0 ? "" : refusedTopic,
                overdue == 0 ? "" : refusal);
    }

    /** Makes the counters and indexes agree with the messages that a damaged disk still has, and reports the loss. */
    public static void repair(Records records, ShardClock clock, Consumer<String> report) {
        Schedule schedule = new Schedule(records, clock);
        long expected = schedule.waiting();
        schedule.rebuild();
        if (schedule.waiting() < expected) {
            report.accept("Scheduled messages: " + (expected - schedule.waiting()) + " are missing.");
        }

        schedule.scheduled = schedule.published + schedule.cancelled + schedule.waiting();
        schedule.unsaved = expected > 0 || schedule.scheduled > 0;
        schedule.save();
    }

    private void rebuild() {
        index.ranges().clear();
        records.forEach(Kind.SCHEDULED_KEY.key().toBytes(), row -> records.delete(row.key()));
        records.forEach(Kind.SCHEDULED.key().toBytes(), row -> {
            ScheduledMessage found = ScheduledMessage.read(DueRange.idOf(row), 0, row.value());
            if (found.isOverdue() && index.range(found.id().timeline(), false).get(found.id()) != null) {
                // The deletion of its earlier row was lost.
                index.range(found.id().timeline(), false).remove(Claim.Item.of(found));
            }
            index.rangeOf(found).add(found);
            nextNumber = Math.max(nextNumber, found.id().number() + 1);
        });
        Claim open = claim;
        if (open != null
                && open.items().stream()
                        .anyMatch(item -> index.range(item.id().timeline(), open.overdue())
                                        .get(item.id())
                                == null)) {
            // The rest would change numbers, so it is published anew: twice is better than never.
            records.delete(CLAIM);
        }
    }
}
