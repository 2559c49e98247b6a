package sluice.queue;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Which group of a shard answers to each shared subscription, {@code $share/NAME/FILTER}. */
final class ShareNames {
    private final Map<QueueAddress.ByShare, QueueAddress.ByName> groups = new HashMap<>();

    QueueAddress.@Nullable ByName find(QueueAddress.ByShare share) {
        return groups.get(share);
    }

    /** @throws Refusal if a group already answers to this one's share name and filter */
    void checkIsFree(QueueSpec queue, GroupSpec group) {
        QueueAddress.ByName taken = groups.get(share(queue, group));
        if (taken != null) {
            throw Refusal.badField(
                    "share_name",
                    Problem.SHARE_NAME_TAKEN.with(
                            Text.quote(group.shareName()), Text.quote(taken.group()), Text.quote(taken.queue())));
        }
    }

    void add(QueueSpec queue, GroupSpec group) {
        groups.put(share(queue, group), new QueueAddress.ByName(queue.name(), group.name(), null));
    }

    void remove(QueueSpec queue, GroupSpec group) {
        groups.remove(share(queue, group));
    }

    private static QueueAddress.ByShare share(QueueSpec queue, GroupSpec group) {
        return new QueueAddress.ByShare(group.shareName(), queue.filter());
    }
}
