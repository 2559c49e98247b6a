package sluice.queue;

import sluice.message.Message;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.ShardContext;
import sluice.setting.Text;

/** Counts and logs what a queue does not simply enqueue. */
final class QueueCounters {
    private final ShardContext context;
    private final byte[] key;
    private final String queueName;
    private long duplicates;
    private long shed;
    private long filtered;
    private long filterErrors;
    private long keylessKept;
    private long keylessDropped;
    private long refused;
    private long idConflicts;
    private long clockAnomalies;
    private boolean changed;

    QueueCounters(ShardContext context, int queueId, String queueName) {
        this.context = context;
        this.queueName = queueName;
        key = Kind.QUEUE_TOTALS.key().putInt(queueId).toBytes();
    }

    void load() {
        byte[] stored = context.records().get(key);
        if (stored != null) {
            ByteReader in = new ByteReader(stored);
            duplicates = in.getVar();
            shed = in.getVar();
            keylessDropped = in.getVar();
            refused = in.getVar();
            idConflicts = in.getVar();
            clockAnomalies = in.getVar();
            keylessKept = in.hasMore() ? in.getVar() : 0;
            filtered = in.hasMore() ? in.getVar() : 0;
            filterErrors = in.hasMore() ? in.getVar() : 0;
        }
    }

    QueueTotals totals(long enqueued) {
        return new QueueTotals(
                enqueued,
                duplicates,
                shed,
                keylessKept + keylessDropped,
                refused,
                idConflicts,
                clockAnomalies,
                keylessDropped,
                filtered,
                filterErrors);
    }

    void count(Admission admission) {
        switch (admission.verdict()) {
            case DUPLICATE -> duplicates += note("mq_duplicate_dropped", admission, admission.problem());
            case FILTERED -> {
                changed = true;
                filtered++;
                if (admission.filterFailed()) {
                    filterErrors += note("mq_filter_failed", admission, admission.problem());
                }
            }
            case SHED -> shed += note("mq_message_shed", admission, admission.problem());

            case REFUSE -> refused += note("mq_publish_refused", admission, admission.problem());
            case ENQUEUE -> {
                if (admission.keyless()) {
                    keylessKept += note("mq_keyless_kept", admission, admission.problem());
                }
                if (admission.clockAnomaly()) {
                    clockAnomalies += note("mq_clock_anomaly", admission, admission.timeProblem());
                }
            }
        }
        if (admission.idConflict()
                && (admission.verdict() == Admission.Verdict.ENQUEUE
                        || admission.verdict() == Admission.Verdict.DUPLICATE)) {
            idConflicts += note("mq_id_conflict", admission, "its id came before with another payload");
        }
    }

    private int note(String event, Admission admission, String why) {
        changed = true;
        Message message = admission.stored().message();
        context.log()
                .warn(
                        event,
                        () -> "queue=" + queueName + " client="
                                + Text.quote(message.sender().clientId()) + " topic=" + Text.quote(message.topic())
                                + " reason=" + Text.quote(why));
        return 1;
    }

    void save() {
        if (changed) {
            changed = false;
            ByteWriter out = new ByteWriter(24)
                    .putVar(duplicates)
                    .putVar(shed)
                    .putVar(keylessDropped)
                    .putVar(refused);
            context.records()
                    .put(
                            key,
                            out.putVar(idConflicts)
                                    .putVar(clockAnomalies)
                                    .putVar(keylessKept)
                                    .putVar(filtered)
                                    .putVar(filterErrors)
                                    .toBytes());
        }
    }
}
