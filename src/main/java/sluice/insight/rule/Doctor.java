package sluice.insight.rule;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Finding;
import sluice.insight.rule.backlog.ConsumersFlapping;
import sluice.insight.rule.backlog.ConsumersLost;
import sluice.insight.rule.backlog.DeadlineAtRisk;
import sluice.insight.rule.backlog.DeliberateWaits;
import sluice.insight.rule.backlog.DownstreamFailing;
import sluice.insight.rule.backlog.DownstreamSaturated;
import sluice.insight.rule.backlog.HotKey;
import sluice.insight.rule.backlog.NoConsumers;
import sluice.insight.rule.backlog.Paused;
import sluice.insight.rule.backlog.PoisonMessages;
import sluice.insight.rule.backlog.ProducerSurge;
import sluice.insight.rule.backlog.RateLimited;
import sluice.insight.rule.backlog.RetryStorm;
import sluice.insight.rule.backlog.SharedLimitExhausted;
import sluice.insight.rule.backlog.SinkTrouble;
import sluice.insight.rule.backlog.SlowDownstream;
import sluice.insight.rule.backlog.SlowMessages;
import sluice.insight.rule.backlog.StuckConsumer;
import sluice.insight.rule.backlog.UnderCapacity;
import sluice.insight.rule.client.CatchAllSubscription;
import sluice.insight.rule.client.ClientFlooding;
import sluice.insight.rule.client.ClientIdConflict;
import sluice.insight.rule.client.FilterMismatch;
import sluice.insight.rule.client.OfflineBacklog;
import sluice.insight.rule.client.Qos0Consumer;
import sluice.insight.rule.client.RetainedFlood;
import sluice.insight.rule.client.SubscriptionBypassesQueue;
import sluice.insight.rule.cluster.KafkaTrouble;
import sluice.insight.rule.cluster.NodeLost;
import sluice.insight.rule.cluster.ShardUnavailable;
import sluice.insight.rule.cluster.StandbyLagging;
import sluice.insight.rule.message.ClockSkew;
import sluice.insight.rule.message.DataExpiring;
import sluice.insight.rule.message.DeadLettersGrowing;
import sluice.insight.rule.message.FilterFailing;
import sluice.insight.rule.message.IdConflicts;
import sluice.insight.rule.message.KeylessMessages;
import sluice.insight.rule.message.LastValueOverwrites;
import sluice.insight.rule.message.MessagesDropped;
import sluice.insight.rule.message.MissingMessageId;
import sluice.insight.rule.message.OutOfOrder;
import sluice.insight.rule.message.ScheduledOverdue;
import sluice.insight.rule.server.CertificateExpiring;
import sluice.insight.rule.server.ClockJumped;
import sluice.insight.rule.server.ConfigDrift;
import sluice.insight.rule.server.DataDamaged;
import sluice.insight.rule.server.DiskFilling;
import sluice.insight.rule.server.LoginBackendDown;
import sluice.insight.rule.server.MemoryFull;
import sluice.insight.rule.server.SlowDisk;
import sluice.insight.rule.source.ProducersStopped;
import sluice.insight.rule.source.SourceDown;
import sluice.insight.rule.source.UnmatchedMessages;
import sluice.insight.rule.source.WebhookRejected;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.ServerCase;

/** Asks every rule. */
public final class Doctor {
    private interface Rule<T> {
        @Nullable
        Finding check(T evidence);
    }

    private static final List<Rule<ServerCase>> SERVER_RULES = List.of(
            KafkaTrouble::check,
            ShardUnavailable::check,
            NodeLost::check,
            StandbyLagging::check,
            DiskFilling::check,
            SlowDisk::check,
            MemoryFull::check,
            DataDamaged::check,
            ClockJumped::check,
            LoginBackendDown::check,
            CertificateExpiring::check,
            WebhookRejected::check,
            UnmatchedMessages::check,
            ScheduledOverdue::check,
            ClientIdConflict::check,
            ClientFlooding::check,
            OfflineBacklog::check,
            RetainedFlood::ofServer,
            CatchAllSubscription::check);
    private static final List<Rule<QueueCase>> QUEUE_RULES = List.of(
            ProducersStopped::check,
            IdConflicts::check,
            MissingMessageId::check,
            OutOfOrder::check,
            ClockSkew::check,
            KeylessMessages::check,
            FilterFailing::check,
            LastValueOverwrites::check,
            RetainedFlood::ofQueue,
            MessagesDropped::ofQueue);
    private static final List<Rule<GroupCase>> GROUP_RULES = List.of(
            Paused::check,
            RateLimited::check,
            ConsumersFlapping::check,
            ConsumersLost::check,
            StuckConsumer::check,
            Qos0Consumer::check,
            SlowMessages::check,
            SlowDownstream::check,
            DownstreamSaturated::check,
            DownstreamFailing::check,
            DeadlineAtRisk::check,
            DeliberateWaits::starvedPriority,
            DeliberateWaits::tenantBacklog,
            DeliberateWaits::keyRateLimit,
            DeadLettersGrowing::check,
            MessagesDropped::ofGroup,
            DataExpiring::waiting,
            DataExpiring::deadLetters);

    private Doctor() {}

    /** The findings of the rules that look at the server as a whole. {@link Finding#ORDER} puts the root cause first. */
    public static List<Finding> examineServer(ServerCase server) {
        List<Finding> findings = new ArrayList<>(ask(SERVER_RULES, server));
        findings.addAll(SourceDown.check(server));
        findings.addAll(FilterMismatch.check(server));
        findings.addAll(SubscriptionBypassesQueue.check(server));
        findings.addAll(ConfigDrift.check(server));
        return findings;
    }

    /** The findings about a queue and its groups. */
    public static List<Finding> examineQueue(QueueCase queue, ServerCase server) {
        List<Finding> findings = new ArrayList<>(ask(QUEUE_RULES, queue));
        queue.groups().forEach(group -> findings.addAll(examineGroup(group, queue, server)));
        return findings;
    }

    public static List<Finding> examineGroup(GroupCase group, QueueCase queue, ServerCase server) {
        List<Finding> findings = new ArrayList<>(ask(GROUP_RULES, group));
        Stream.of(
                        RetryStorm.check(group, server),
                        PoisonMessages.check(group, server),
                        NoConsumers.check(group, server),
                        SinkTrouble.check(group, server),
                        SharedLimitExhausted.check(group, server),
                        HotKey.check(group, queue),
                        ProducerSurge.check(group, queue))
                .filter(Objects::nonNull)
                .forEach(findings::add);
        Finding unexplained = UnderCapacity.check(group, findings);
        if (unexplained != null) {
            findings.add(unexplained);
        }
        return findings;
    }

    private static <T> List<Finding> ask(List<Rule<T>> rules, T evidence) {
        List<Finding> findings = new ArrayList<>(0);
        for (Rule<T> rule : rules) {
            Finding finding = rule.check(evidence);
            if (finding != null) {
                findings.add(finding);
            }
        }
        return findings;
    }
}
