package sluice.queue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.expr.MessageScope;
import sluice.queue.delivery.MessageId;

/** Puts one message into all the queues of a shard that it was routed to, or into none if one of them refuses it. */
final class Enqueuer {
    private final Queues shard;

    Enqueuer(Queues shard) {
        this.shard = shard;
    }

    /** As {@link Queues#publish}. */
    EnqueueResult publish(MessageScope scope, String topic, List<Integer> queueIds, boolean kept, boolean routed) {
        List<Queue> queues = resolve(queueIds, topic);
        List<EnqueueResult.Moved> moved = routed ? takeMoved(queues, scope) : List.of();
        List<Admission> admissions = new ArrayList<>(queueIds.size());
        String refusal = null;
        boolean tooLarge = false;
        for (Queue queue : queues) {
            shard.touch(queue);
            Admission admission = queue.consider(scope);
            admissions.add(admission);
            if (admission.verdict() == Admission.Verdict.REFUSE && !tooLarge) {
                refusal = admission.problem();
                tooLarge = queue.isTooLarge(admission.stored());
            }
        }
        if (refusal != null && kept) {
            return new EnqueueResult(null, true, false, refusal, tooLarge, List.of());
        }
        MessageId first = null;
        boolean duplicate = false;
        for (int i = 0; i < queues.size(); i++) {
            Admission admission = admissions.get(i);
            MessageId id = queues.get(i)
                    .admit(refusal == null ? admission : admission.instead(Admission.Verdict.REFUSE, refusal));
            first = first == null ? id : first;
            duplicate |= refusal == null && admission.verdict() == Admission.Verdict.DUPLICATE;
        }
        return new EnqueueResult(
                first, !queues.isEmpty(), duplicate, refusal, tooLarge, refusal == null ? moved : List.of());
    }

    /** Takes those queues out of the list in which the message's key has gone to another part. */
    private static List<EnqueueResult.Moved> takeMoved(List<Queue> queues, MessageScope scope) {
        List<EnqueueResult.Moved> all = List.of();
        for (int i = queues.size() - 1; i >= 0; i--) {
            EnqueueResult.Moved moved = queues.get(i).movedAway(scope);
            if (moved != null) {
                queues.remove(i);
                all = Stream.concat(all.stream(), Stream.of(moved)).toList();
            }
        }
        return all;
    }

    /** If a queue has been deleted since the message was routed, it is routed anew, since another may have replaced it.
     * A partitioned queue cannot be that other, since this shard need not have the message's key. */
    private List<Queue> resolve(List<Integer> queueIds, String topic) {
        List<Queue> queues = new ArrayList<>(queueIds.size());
        for (Integer id : queueIds) {
            Queue queue = shard.find(id);
            if (queue == null) {
                return shard.all().stream()
                        .filter(each -> queueIds.contains(each.layout().queueId())
                                || (!each.layout().isPartitioned()
                                        && each.spec().filter().matches(topic)))
                        .collect(Collectors.toCollection(ArrayList::new));
            }
            queues.add(queue);
        }
        return queues;
    }
}
