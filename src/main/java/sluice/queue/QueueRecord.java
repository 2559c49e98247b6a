package sluice.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Json;

/** The stored form of a queue's settings. */
final class QueueRecord {
    /** A field that release 0.1.0 did not write. */
    private static final String VERSION = "version";

    private QueueRecord() {}

    static void write(Records records, int queueId, QueueSpec spec) {
        records.put(
                Kind.QUEUE.key().putInt(queueId).toBytes(),
                Json.write(spec.toJson().put(VERSION, 2)));
    }

    static byte[] layoutKey(int queueId) {
        return Kind.LAYOUT.key().putInt(queueId).toBytes();
    }

    /** Makes an ordinary queue, to which nothing is published, of messages whose settings are lost. */
    static QueueSpec recover(Records records, int queueId) {
        ObjectNode json = Json.object().put("name", "recovered-" + queueId).put("topic_filter", "recovered/" + queueId);
        QueueSpec spec = QueueSpec.parse(json.put("is_lastvalue", false).put("data_retention_period", "3650d"), "");
        write(records, queueId, spec);
        records.delete(layoutKey(queueId));
        return spec;
    }

    /** Writes a record of release 0.1.0 anew, so that what is decided about it here is decided once. */
    static QueueSpec read(Records records, int queueId, byte[] stored, MqSettings settings) {
        ObjectNode json = (ObjectNode) Json.read(stored);
        boolean current = json.remove(VERSION) != null;
        QueueSpec spec = QueueSpec.parse(json, "");
        if (current) {
            return spec;
        }
        if (followedTheSharedRetention(spec, settings)) {
            spec = QueueSpec.parse(json.without(QueueSpec.RETENTION), "");
        }
        write(records, queueId, spec);
        return spec;
    }

    /**
     * Release 0.1.0 stored 7d for a queue that gave no retention, and let a shorter shared one cap it. Such a queue
     * goes on following the shared setting; every other keeps the retention that it shows.
     */
    private static boolean followedTheSharedRetention(QueueSpec spec, MqSettings settings) {
        return !spec.lastValue()
                && !spec.limits().any()
                && spec.retentionMs(settings) == QueueSpec.DEFAULT_RETENTION_MS
                && settings.regularRetentionMs() < QueueSpec.DEFAULT_RETENTION_MS;
    }
}
