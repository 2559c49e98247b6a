package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.order.KeyOrder;
import sluice.queue.order.KeyRateLimiter;
import sluice.queue.order.LaneSelector;
import sluice.queue.pacing.SharedLimiter;
import sluice.queue.progress.DeadLetters;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Failure;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.progress.Retries;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.KeyRateLimit;
import sluice.record.Records;
import sluice.record.ShardContext;

/** The parts of one group, which its rules (dispatch, outcomes, expiry) share. */
final class GroupState {
    final ShardContext context;
    final GroupKeys keys;
    final MessageLog log;
    final Progress progress;
    final Retries retries;
    final DeadLetters dead;
    final ErrorCounts errors;
    final Leases leases = new Leases();
    final Activity activity = new Activity();
    final Expiry expiry = new Expiry(this);
    final DeadlineCounter deadline = new DeadlineCounter(this);
    final Overrides overrides;
    final Workers workers;
    final KeyOrder keyOrder;
    final Picker picker;
    final Pacing pacing;

    /** As the user set it. */
    GroupSpec ownSpec;

    /** What the rules go by: the user's settings under the autopilot's overrides. */
    GroupSpec spec;

    @Nullable
    KeyRateLimiter keyLimiter;

    /** Null unless the queue has several parts. */
    @Nullable
    GroupShare share;

    GroupState(
            ShardContext context,
            GroupKeys keys,
            MessageLog log,
            GroupSpec spec,
            Function<String, SharedLimiter> sharedLimiters) {
        this.context = context;
        this.keys = keys;
        this.log = log;
        this.spec = spec;
        ownSpec = spec;
        Records records = context.records();
        overrides = new Overrides(records, keys);
        progress = new Progress(records, log, keys);
        retries = new Retries(records, keys, progress);
        dead = new DeadLetters(records, keys, progress, retries);
        errors = new ErrorCounts(records, keys);
        workers = new Workers(context.random());
        keyOrder = new KeyOrder(records, keys, log, progress, dead.redrivenKeys());
        picker = new Picker(this);
        keyLimiter = keyLimiter();
        pacing = new Pacing(spec, sharedLimiters, context.nowMs());
    }

    @Nullable
    KeyRateLimiter keyLimiter() {
        KeyRateLimit limit = spec.keyRateLimit();
        return limit == null ? null : new KeyRateLimiter(context.records(), keys, log, progress, limit);
    }

    /** Finishes one unfinished message, and clears up after its failures. */
    void finish(long offset, Mark mark) {
        if (progress.isWaiting(offset)) {
            retries.retire(offset, retries.failureOf(offset), log.contains(offset));
        }
        progress.finish(offset, mark);
    }

    /** Makes a dead letter's message unfinished and due at once, with its attempts and ttl restarted. */
    void redrive(Failure letter, long nowMs) {
        StoredMessage message = requireNonNull(letter.copy());
        dead.redrive(message.offset(), letter, nowMs);
        expiry.redriven(message);
        LaneSelector lanes = picker.lanes();
        if (lanes != null) {
            lanes.redriven(message);
        }
    }
}
