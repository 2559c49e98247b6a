package sluice.queue;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.expr.EvaluationException;
import sluice.expr.Expression;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.message.Sender;
import sluice.queue.dedupe.Deduplicator;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.QueueSpec;
import sluice.record.ShardClock;
import sluice.setting.Text;
import sluice.setting.Times;

/** Works out a message's key, event time, lane and dedupe id under a queue's settings, and whether it is filtered or a duplicate. */
public final class KeyExtractor {
    /** A longer key or tenant counts as none, and a longer id is never a duplicate. */
    static final int MAX_LABEL_CHARS = 1024;

    private static final String KEY_PROPERTY = "sluice-key";
    private static final long MAX_AHEAD_MS = 60_000;

    private final ZoneId zone;
    private final ShardClock clock;
    private final Deduplicator deduplicator;

    KeyExtractor(ZoneId zone, ShardClock clock, Deduplicator deduplicator) {
        this.zone = zone;
        this.clock = clock;
        this.deduplicator = deduplicator;
    }

    /** The filter comes first, so that what it turns away uses up no dedupe id. */
    Admission label(QueueSpec spec, MessageScope scope, long offset, long arrivalMs) {
        Expression filter = spec.filterExpression();
        try {
            return (filter == null || filter.test(scope))
                    ? labelKept(spec, scope, offset, arrivalMs)
                    : filtered(scope, offset, arrivalMs, "its filter_expression is not true for the message", false);
        } catch (EvaluationException e) {
            return filtered(scope, offset, arrivalMs, "its filter_expression failed: " + e.getMessage(), true);
        }
    }

    private static Admission filtered(MessageScope scope, long offset, long arrivalMs, String why, boolean failed) {
        Message message = scope.message();
        StoredMessage stored = new StoredMessage(
                offset, arrivalMs, message.publishedAtMs(arrivalMs), null, null, Lane.DEFAULT, message);
        return new Admission(Admission.Verdict.FILTERED, stored, why, "", null, failed);
    }

    private Admission labelKept(QueueSpec spec, MessageScope scope, long offset, long arrivalMs) {
        Message message = scope.message();
        String key = null;
        String problem = "";
        try {
            key = keyOf(spec, scope);
            if (key == null && spec.keyExpression() != null) {
                problem = "its key_expression gave an empty key, or one over " + MAX_LABEL_CHARS + " characters";
            }
        } catch (EvaluationException e) {
            problem = "its key_expression failed: " + e.getMessage();
        }
        long eventTimeMs = message.publishedAtMs(arrivalMs);
        String timeProblem = "";
        try {
            eventTimeMs = eventTimeMs(spec.timeExpression(), scope, arrivalMs);
        } catch (EvaluationException | IllegalArgumentException e) {
            timeProblem = "its event time is unusable: " + e.getMessage();
        }
        QueueSpec.Dedupe dedupe = spec.dedupe();
        Deduplicator.Check check = dedupe == null ? null : check(dedupe, scope);
        String id = check == null ? null : check.id();
        StoredMessage stored = new StoredMessage(offset, arrivalMs, eventTimeMs, key, id, lane(spec, scope), message);
        Admission admission = new Admission(Admission.Verdict.ENQUEUE, stored, problem, timeProblem, check, false);
        if (check != null && check.verdict() == Deduplicator.Verdict.DUPLICATE) {
            return admission.instead(Admission.Verdict.DUPLICATE, "it repeats the id " + Text.quote(check.id()));
        }
        if (admission.idConflict() && requireNonNull(dedupe).onConflict() == QueueSpec.OnConflict.DROP) {
            return admission.instead(
                    Admission.Verdict.DUPLICATE,
                    "it reuses the id " + Text.quote(requireNonNull(id)) + " and on_conflict is drop");
        }
        return admission;
    }

    private static @Nullable String keyOf(QueueSpec spec, MessageScope scope) throws EvaluationException {
        return usable(
                spec.keyExpression() == null
                        ? scope.message().properties().userProperty(KEY_PROPERTY)
                        : spec.keyExpression().render(scope));
    }

    /** What picks a message's part: its key, else its dedupe id's device, else its sender. */
    public static String partitionKey(QueueSpec spec, MessageScope scope) {
        String key;
        try {
            key = keyOf(spec, scope);
        } catch (EvaluationException e) {
            key = null;
        }
        if (key != null) {
            return key;
        }
        String id = spec.dedupe() == null ? null : usable(statedId(spec.dedupe(), scope));
        if (id != null) {
            int colon = id.lastIndexOf(':');
            return colon < 0 ? id : id.substring(0, colon);
        }
        Sender sender = scope.message().sender();
        return Objects.requireNonNullElse(sender.account(), sender.clientId());
    }

    private static @Nullable String statedId(QueueSpec.Dedupe dedupe, MessageScope scope) {
        return dedupe.idExpression() != null ? resultOf(dedupe.idExpression(), scope) : defaultId(scope);
    }

    private static Lane lane(QueueSpec spec, MessageScope scope) {
        if (spec.priorityExpression() == null && spec.tenantExpression() == null) {
            return Lane.DEFAULT;
        }
        String priority = spec.priorityExpression() == null ? null : resultOf(spec.priorityExpression(), scope);
        String tenant = spec.tenantExpression() == null ? null : usable(resultOf(spec.tenantExpression(), scope));
        return new Lane(Lane.priority(priority), Objects.requireNonNullElse(tenant, ""));
    }

    private long eventTimeMs(@Nullable Expression expression, MessageScope scope, long arrivalMs)
            throws EvaluationException {
        long publishedAtMs = scope.message().publishedAtMs(arrivalMs);
        if (expression == null) {
            return publishedAtMs;
        }
        String written = expression.render(scope);
        Instant time = Times.read(written, zone, publishedAtMs);
        if (time.isBefore(Times.EARLIEST_PLAUSIBLE)) {
            throw new EvaluationException(Text.quote(written) + " is before 2001");
        }
        if (time.toEpochMilli() > arrivalMs + MAX_AHEAD_MS) {
            throw new EvaluationException(Text.quote(written) + " is over a minute ahead of its arrival");
        }
        return time.toEpochMilli();
    }

    /** Only the user's own expression can make messages of different senders or topics duplicates. */
    private Deduplicator.@Nullable Check check(QueueSpec.Dedupe dedupe, MessageScope scope) {
        String found = statedId(dedupe, scope);
        boolean missing = found == null || found.isEmpty();
        String id = usable(missing ? scope.message().sourceId() : found);
        boolean perOrigin = missing || dedupe.idExpression() == null;
        return id == null
                ? null
                : deduplicator.check(id, perOrigin, scope.message(), clock.cutoffMs(dedupe.windowMs()));
    }

    private static @Nullable String defaultId(MessageScope scope) {
        String number = scope.payloadField("msg_id");
        number = number != null ? number : scope.payloadField("seq");
        return number == null
                ? null
                : Objects.requireNonNullElse(
                                scope.payloadField("device_id"),
                                scope.message().sender().clientId()) + ":" + number;
    }

    private static @Nullable String resultOf(Expression expression, MessageScope scope) {
        try {
            return expression.render(scope);
        } catch (EvaluationException e) {
            return null;
        }
    }

    private static @Nullable String usable(@Nullable String label) {
        return label == null || label.isEmpty() || label.length() > MAX_LABEL_CHARS ? null : label;
    }
}
