package sluice.insight.alert;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Surroundings;
import sluice.insight.trend.Window;

/** Fires an alert once when its rule comes true, and resolves it once the rule has stayed false for a while. */
public final class Alerts {
    private static final int MAX_RESOLVED = 200;

    /** Each alert holds its finding in memory. Past this, an alert about a queue or group waits until another resolves. */
    private static final int MAX_FIRING_PER_RULE = 500;

    /** The findings about the whole server that rest on every shard's figures. */
    private static final Set<Code> OF_ALL_SHARDS = Set.of(
            Code.DISK_FILLING,
            Code.SLOW_DISK,
            Code.SLOW_KAFKA,
            Code.MEMORY_FULL,
            Code.UNMATCHED_MESSAGES,
            Code.CLIENT_ID_CONFLICT,
            Code.OFFLINE_BACKLOG,
            Code.RETAINED_FLOOD,
            Code.CATCH_ALL_SUBSCRIPTION);

    /** The findings that also arise while workers reconnect, as in a deployment or when a node is drained. */
    private static final Set<Code> OF_ABSENT_CONSUMERS = Set.of(Code.NO_CONSUMERS, Code.CONSUMERS_LOST);

    /** @param code null unless the rule fires separately for each finding */
    private record Subject(
            String rule,
            @Nullable String queue,
            @Nullable String group,
            @Nullable Code code) {
        static Subject of(AlertRule rule, Finding finding) {
            return new Subject(
                    rule.name(), finding.queue(), finding.group(), rule.eachFinding() ? finding.code() : null);
        }
    }

    private record Cause(Phrase summary, @Nullable Finding finding, long forMs) {}

    /** An unbroken spell in which something held, but for short lapses. */
    private record Spell(long sinceMs, long lastMs) {}

    private final Map<Subject, Spell> spells = new HashMap<>();
    private final Map<Integer, Spell> growth = new HashMap<>();
    private final Map<Subject, Alert> firing = new LinkedHashMap<>();
    private final Deque<Alert> resolved = new ArrayDeque<>();
    private long fired;
    private long clockOffsetMs;
    private @Nullable Long startedAtMs;

    /** Takes up the alerts of an earlier run, before the first update. */
    public void restore(List<Alert> stored, List<AlertRule> rules) {
        stored.stream().sorted(Comparator.comparingLong(Alert::changedAtMs)).forEach(alert -> {
            if (alert.firing()) {
                firing.put(subjectOf(alert, rules), alert);
            } else {
                resolved.addFirst(alert);
            }
        });
    }

    private static Subject subjectOf(Alert alert, List<AlertRule> rules) {
        Finding finding = alert.finding();
        return rules.stream()
                .filter(rule -> rule.name().equals(alert.rule()) && !rule.measuresGroups())
                .flatMap(rule -> Stream.ofNullable(finding).map(found -> Subject.of(rule, found)))
                .findFirst()
                .orElse(new Subject(alert.rule(), alert.queue(), alert.group(), null));
    }

    /**
     * Returns the alerts that have just fired or resolved.
     *
     * @param skipped the queues that were not examined this time, whose alerts therefore do not resolve
     */
    public List<Alert> update(List<AlertRule> rules, ServerCase server, List<Finding> findings, Set<String> skipped) {
        long nowMs = server.nowMs();
        long lapseMs = server.window().ms() / 2;
        if (startedAtMs == null || server.clock().offsetMs() != clockOffsetMs) {
            startedAtMs = nowMs;
            clockOffsetMs = server.clock().offsetMs();
            spells.clear();
            growth.clear();
            // The doctor may need a whole window to see again what it saw before a restart or a jump of the clock.
            firing.keySet()
                    .forEach(subject -> spells.put(
                            subject, new Spell(nowMs, nowMs + server.window().ms())));
        }
        // Just after a start no consumer has reconnected yet, which would be a critical finding for every backlog.
        boolean settled = nowMs - startedAtMs >= server.window().recentMs();
        server.groups()
                .filter(GroupCase::growing)
                .forEach(group -> extend(
                        growth, group.group().id(), nowMs - server.window().recentMs(), nowMs));
        growth.values().removeIf(spell -> nowMs - spell.lastMs() > lapseMs);

        Map<Subject, Cause> causes = new LinkedHashMap<>();
        Map<String, List<Finding>> byQueue = findings.stream()
                .collect(Collectors.groupingBy(finding -> Objects.requireNonNullElse(finding.queue(), "")));
        for (AlertRule rule : rules) {
            if (rule.eachFinding() && !settled) {
                continue;
            }
            if (rule.measuresGroups()) {
                server.groups().forEach(group -> measure(rule, group, byQueue, causes));
            } else {
                findings.stream()
                        .filter(finding -> rule.wants(finding) && rule.covers(finding.queue(), finding.group()))
                        .forEach(finding -> causes.putIfAbsent(
                                Subject.of(rule, finding),
                                new Cause(finding.summary(), finding, waitMs(rule, finding, server.window()))));
            }
        }
        List<Alert> changes = new ArrayList<>();
        Map<String, Long> firingByRule = firing.keySet().stream()
                .collect(Collectors.groupingBy(Subject::rule, HashMap::new, Collectors.counting()));
        causes.forEach((subject, cause) -> hold(subject, cause, nowMs, firingByRule, changes));
        holdWhileShardsAreMissing(server);
        // Only an alert that has fired outlasts a lapse: `for` asks for an unbroken spell.
        spells.entrySet()
                .removeIf(spell -> (spell.getKey().queue() == null
                                || !skipped.contains(spell.getKey().queue()))
                        && nowMs - spell.getValue().lastMs() > (firing.containsKey(spell.getKey()) ? lapseMs : 0));
        for (Subject subject : List.copyOf(firing.keySet())) {
            if (!spells.containsKey(subject)) {
                changes.add(resolve(subject, nowMs));
            }
        }
        return changes;
    }

    /** An alert that a missing shard's figures could decide stays until the doctor has had them again for a window. */
    private void holdWhileShardsAreMissing(ServerCase server) {
        List<Surroundings.MissingShard> missing = server.now().shards().missing();
        if (missing.isEmpty()) {
            return;
        }
        Set<String> queues =
                missing.stream().flatMap(shard -> shard.queues().stream()).collect(Collectors.toSet());
        firing.forEach((subject, alert) -> {
            Finding finding = alert.finding();
            if (subject.queue() != null
                    ? queues.contains(subject.queue())
                    : finding != null && OF_ALL_SHARDS.contains(finding.code())) {
                spells.computeIfPresent(
                        subject,
                        (held, spell) -> new Spell(
                                spell.sinceMs(),
                                server.nowMs() + server.window().ms()));
            }
        });
    }

    private static <K> Spell extend(Map<K, Spell> all, K key, long beganMs, long nowMs) {
        Spell before = all.get(key);
        Spell spell = new Spell(before == null ? beganMs : before.sinceMs(), nowMs);
        all.put(key, spell);
        return spell;
    }

    private void measure(
            AlertRule rule, GroupCase group, Map<String, List<Finding>> byQueue, Map<Subject, Cause> causes) {
        Spell spell = growth.get(group.group().id());
        long grownMs = spell == null || !group.growing() ? -1 : group.nowMs() - spell.sinceMs();
        Subject subject = new Subject(rule.name(), group.queueName(), group.name(), null);
        // Growth is measured anew after a restart, and an alert that is firing has grown long enough already.
        long countedMs = grownMs >= 0 && firing.containsKey(subject) ? Long.MAX_VALUE : grownMs;
        if (!rule.covers(group.queueName(), group.name()) || !rule.isMetBy(group, countedMs)) {
            return;
        }
        Finding finding = Stream.of(group.queueName(), "")
                .flatMap(queue -> byQueue.getOrDefault(queue, List.of()).stream())
                .filter(each -> each.concerns(group.queueName(), group.name()))
                .filter(each -> rule.codes().isEmpty()
                        ? each.group() != null || each.severity() != Severity.ADVICE
                        : rule.wants(each))
                .min(Finding.ORDER)
                .orElse(null);
        if (finding != null || rule.codes().isEmpty()) {
            causes.put(
                    subject, new Cause(describe(rule, group, grownMs), finding, waitMs(rule, finding, group.window())));
        }
    }

    /** For how long a rule must hold before it fires. One that asks for absent consumers gives them time to come back. */
    private static long waitMs(AlertRule rule, @Nullable Finding finding, Window window) {
        boolean mayReconnect = finding != null && rule.wants(finding) && OF_ABSENT_CONSUMERS.contains(finding.code());
        return Math.max(rule.forMs(), mayReconnect ? window.recentMs() : 0);
    }

    private static Phrase describe(AlertRule rule, GroupCase group, long grownMs) {
        return Phrase.of(
                "The lag is {0} and its oldest message has waited {1}{2}{3}.",
                "积压 {0} 条，最早的消息已等待 {1}{2}{3}。",
                group.group().lag(),
                Say.time((double) group.oldestAgeMs()),
                grownMs < 0 || group.current().gap() <= 0
                        ? Phrase.NONE
                        : Phrase.of(
                                "; it has grown for {0}, now by {1}/s",
                                "；已持续增长 {0}，当前每秒增加 {1} 条",
                                Say.time((double) grownMs),
                                group.current().gap()),
                rule.deadAbove() == null
                        ? Phrase.NONE
                        : Phrase.of(
                                "; dead letters: {0}",
                                "；死信 {0} 条", group.group().deadLetters()));
    }

    /** While it fires, the listing keeps up with the doctor, but nobody is told again. */
    private void hold(Subject subject, Cause cause, long nowMs, Map<String, Long> firingByRule, List<Alert> changes) {
        Alert before = firing.get(subject);
        if (before == null
                && subject.queue() != null
                && firingByRule.getOrDefault(subject.rule(), 0L) >= MAX_FIRING_PER_RULE) {
            return;
        }
        Spell spell = extend(spells, subject, nowMs, nowMs);
        if (before == null && nowMs - spell.sinceMs() < cause.forMs()) {
            return;
        }
        Alert alert = new Alert(
                before == null ? nowMs + "-" + ++fired : before.id(),
                subject.rule(),
                subject.queue(),
                subject.group(),
                cause.summary(),
                cause.finding() == null && before != null ? before.finding() : cause.finding(),
                before == null ? nowMs : before.firedAtMs(),
                null,
                false);
        firing.put(subject, alert);
        if (before == null) {
            firingByRule.merge(subject.rule(), 1L, Long::sum);
            changes.add(alert);
        }
    }

    private Alert resolve(Subject subject, long nowMs) {
        Alert alert = requireNonNull(firing.remove(subject)).resolved(nowMs);
        resolved.addFirst(alert);
        if (resolved.size() > MAX_RESOLVED) {
            resolved.removeLast();
        }
        return alert;
    }

    /** Those firing, then those lately resolved; in each, the newest first. */
    public List<Alert> list() {
        return Stream.concat(
                        firing.values().stream()
                                .sorted(Comparator.comparingLong(Alert::firedAtMs)
                                        .reversed()),
                        resolved.stream())
                .toList();
    }
}
