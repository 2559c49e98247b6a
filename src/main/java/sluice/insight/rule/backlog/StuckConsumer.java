package sluice.insight.rule.backlog;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Text;
import sluice.setting.Units;

/** A consumer is connected but does little work: it holds messages in silence, or fails or crawls where its peers do not. */
public final class StuckConsumer {
    private static final int MAX_KICKS = 3;

    private StuckConsumer() {}

    public static @Nullable Finding check(GroupCase group) {
        List<GroupSnapshot.ConsumerView> stuck = Stream.concat(
                        group.members().stream().filter(GroupCase.Member::silent), group.faulty().stream())
                .distinct()
                .map(GroupCase.Member::view)
                .toList();
        if (stuck.isEmpty()) {
            return group.crawling().isEmpty() || SlowMessages.applies(group) ? null : crawling(group);
        }
        int working = group.consumers() - stuck.size();
        long held =
                stuck.stream().mapToLong(GroupSnapshot.ConsumerView::unsettled).sum();
        long heldMs = group.nowMs()
                - stuck.stream()
                        .map(GroupSnapshot.ConsumerView::oldestDeliveryMs)
                        .filter(Objects::nonNull)
                        .min(Long::compare)
                        .orElse(group.nowMs());
        List<String> names = stuck.stream().map(each -> each.profile().name()).toList();
        Draft draft = Draft.of(
                        Code.STUCK_CONSUMER,
                        working == 0 && group.deliverable() > 0 ? Severity.CRITICAL : Severity.WARNING,
                        group)
                .withRates(group)
                .with("stuck", names)
                .with("held", held)
                .with("held_for_ms", heldMs)
                .weighing(working == 0 ? Double.MAX_VALUE : (double) group.consumers() / working);
        List<String> holding = group.members().stream()
                .filter(member -> member.silent() && !member.view().stuck())
                .map(member -> member.view().profile().name())
                .toList();
        // Under per_key, a consumer that woke up would finish its message after later ones of the same key.
        if (!holding.isEmpty() && working > 0 && group.spec().order() != GroupSpec.Order.PER_KEY) {
            draft.action(Commands.takeBack(
                            Phrase.of(
                                    "Give the messages of {0} to the other consumers",
                                    "将 {0} 持有的消息转给其他消费者", Say.names(holding)),
                            group.queueName(),
                            group.name(),
                            holding)
                    .as(Cure.CONSUMERS));
        }
        stuck.stream()
                .filter(each -> each.profile().type().isMqtt())
                .limit(MAX_KICKS)
                .forEach(each -> draft.action(Commands.kick(
                        Phrase.of(
                                "Disconnect {0}, which returns its messages at once",
                                "断开 {0}，其持有的消息会立即归还", Text.quote(each.profile().name())),
                        each.profile().name())));
        draft.action(Cures.showConsumers(group));
        if (stuck.stream().allMatch(GroupSnapshot.ConsumerView::benched)) {
            return draft.withErrors(group.liveErrors())
                    .say(
                            "Work is withheld from {0}, which fails where other consumers succeed{1}.",
                            "消费者 {0} 持续失败而其他消费者正常，已暂停向其分配{1}。", Say.names(names), Cures.mostly(group.liveErrors()));
        }
        long leaseMs = 1000 * (long) Math.ceil(Math.max(30, group.serviceMs() / 50));
        if (group.serviceMs() > 0 && leaseMs < group.spec().ackTimeoutMs()) {
            draft.action(Cures.edit(
                    group,
                    Phrase.of("Take messages back after {0}", "{0}后收回未确认的消息", Say.time((double) leaseMs)),
                    "--ack-timeout",
                    "ack_timeout",
                    Units.duration(leaseMs)));
        }
        return held == 0
                ? draft.say(
                        "No answer came from {0} within the ack_timeout, so it gets no more work.",
                        "消费者 {0} 未在 ack_timeout 内应答，已不再向其分配消息。", Say.names(names))
                : draft.say(
                        "No answer has come from {0} for {1} held for up to {2}.",
                        "消费者 {0} 持有 {1}长达 {2}，一直没有应答。", Say.names(names), Say.messages(held), Say.time((double)
                                heldMs));
    }

    private static Finding crawling(GroupCase group) {
        List<GroupCase.Member> slow = group.crawling();
        List<String> names =
                slow.stream().map(each -> each.view().profile().name()).toList();
        double rate = slow.stream().mapToDouble(GroupCase.Member::rate).max().orElseThrow();
        return Capacity.describe(Draft.of(Code.STUCK_CONSUMER, Severity.WARNING, group), group)
                .with("stuck", names)
                .with("stuck_rate", rate)
                .with("peer_rate", group.peerRate())
                .weighing((double) group.consumers() / (group.consumers() - slow.size()))
                .action(Commands.run(
                        Phrase.of("Find its address here, then restart or replace it", "在此查找其地址，然后重启或替换它"),
                        "consumers",
                        group.queueName(),
                        "--group",
                        group.name()))
                .say(
                        "{0} does only {1}/s where other consumers do {2}/s each, so the fault is not the downstream's.",
                        "消费者 {0} 只能处理 {1} 条/秒，而其他消费者各为 {2} 条/秒，因此问题不在下游。", Say.names(names), rate, group.peerRate());
    }
}
