package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.queue.log.LastValues;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Failure;
import sluice.setting.Units;

/** Lists, redrives and deletes a group's dead letters, a slice at a time. */
public final class DeadLetterOperations {
    /**
     * Which letters are meant: those at the given offsets, else those with the given reason, else all.
     *
     * @param reason matches an error that contains it, or that is the same once ids and numbers are folded out
     * @param untilMs letters that died after this shard time are left out
     * @param exhaustedSinceMs if not 0, only letters that first ran out of attempts from this wall time on, and have no Message Expiry
     */
    public record Selection(
            @Nullable NavigableSet<Long> offsets, @Nullable String reason, long untilMs, long exhaustedSinceMs) {
        public static final Selection ALL = new Selection(null, null);

        public Selection(@Nullable NavigableSet<Long> offsets, @Nullable String reason) {
            this(offsets, reason, Long.MAX_VALUE, 0);
        }

        Predicate<String> errors() {
            if (reason == null) {
                return error -> true;
            }
            String folded = ErrorCounts.fold(reason);
            // Folding is slow, so it is tried only on an error that has all the fixed parts.
            List<String> fixedParts = List.of(folded.split("\\*", -1));
            return error -> error.contains(reason)
                    || (fixedParts.stream().allMatch(error::contains)
                            && ErrorCounts.fold(error).equals(folded));
        }
    }

    /** @param next the offset to go on from; null at the end */
    public record Slice(List<Failure> letters, @Nullable Long next) {}

    /** Publishers wait for a slice, so it should take about a millisecond. A change costs several times a read. */
    private static final int READ_PER_SLICE = 128;

    private static final int CHANGED_PER_SLICE = 64;
    private static final int BYTES_PER_SLICE = 256 << 10;

    private final GroupState group;

    DeadLetterOperations(GroupState group) {
        this.group = group;
    }

    public long count() {
        return group.dead.count();
    }

    /** A slice can hold fewer than the limit, or none, and still not be the last. */
    public Slice list(Selection selection, long from, int limit) {
        List<Failure> letters = new ArrayList<>();
        Predicate<String> wanted = selection.errors();
        long bytes = 0;
        long offset = next(selection, from);
        for (int seen = 0;
                offset < group.log.next() && seen < READ_PER_SLICE && letters.size() < limit && bytes < BYTES_PER_SLICE;
                seen++) {
            Failure letter = group.dead.get(offset);
            if (letter != null) {
                bytes += requireNonNull(letter.copy()).message().weight();
                if (letter.atMs() <= selection.untilMs()
                        && (selection.exhaustedSinceMs() == 0 || isExhaustedSince(letter, selection.exhaustedSinceMs()))
                        && wanted.test(letter.lastError())) {
                    letters.add(letter);
                }
            }
            offset = next(selection, offset + 1);
        }
        return new Slice(letters, offset < group.log.next() ? offset : null);
    }

    /** A letter with a Message Expiry is left out, since that could delete it undelivered after a redrive. */
    private boolean isExhaustedSince(Failure letter, long wallMs) {
        return requireNonNull(letter.copy()).expiresAtMs() == Units.INFINITE
                && letter.attempts() >= group.spec.retry().maxAttempts()
                && letter.redrivenAtMs() == 0
                && group.context.clock().toWall(letter.atMs()) >= wallMs;
    }

    /** A value that has since been superseded stays a dead letter. */
    public Slice redrivable(Selection selection, long from) {
        Slice slice = list(selection, from, CHANGED_PER_SLICE);
        List<Failure> current = slice.letters().stream()
                .filter(letter -> !isSuperseded(requireNonNull(letter.copy())))
                .toList();
        return new Slice(current, slice.next());
    }

    public Slice redrive(Selection selection, long from) {
        Slice slice = redrivable(selection, from);
        slice.letters().forEach(letter -> group.redrive(letter, group.context.nowMs()));
        return slice;
    }

    /** Null if the offset has no letter. */
    public @Nullable Failure get(long offset) {
        return group.dead.get(offset);
    }

    /** Redrives a letter with other content. Its offset, key and lane stay, since the group's indexes hold them. */
    public void redriveAs(Failure letter, Message content, long eventTimeMs) {
        StoredMessage old = requireNonNull(letter.copy());
        StoredMessage edited = new StoredMessage(
                old.offset(), old.receivedAtMs(), eventTimeMs, old.key(), old.dedupeId(), old.lane(), content);
        group.redrive(letter.at(letter.atMs(), edited), group.context.nowMs());
    }

    public Slice delete(Selection selection, long from) {
        Slice slice = list(selection, from, CHANGED_PER_SLICE);
        slice.letters().forEach(letter -> group.dead.delete(offsetOf(letter), letter));
        return slice;
    }

    public boolean isSuperseded(StoredMessage message) {
        if (!group.log.isLastValue() || message.key() == null) {
            return false;
        }
        LastValues.Latest latest = group.log.lastValues().get(message.key());
        return group.progress.has(Mark.SUPERSEDED, message.offset())
                || (latest != null && latest.offset() != message.offset());
    }

    private long next(Selection selection, long from) {
        return selection.offsets() == null
                ? group.dead.next(from, group.log.next())
                : Objects.requireNonNullElse(selection.offsets().ceiling(from), Long.MAX_VALUE);
    }

    private static long offsetOf(Failure letter) {
        return requireNonNull(letter.copy()).offset();
    }
}
