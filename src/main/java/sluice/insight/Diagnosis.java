package sluice.insight;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.insight.rule.Doctor;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.ServerCase;

/** What the doctor says, the root cause first, and the chain of each group that was examined. */
public final class Diagnosis {
    /** A finding takes some kilobytes, and every group may have one. Past this many, groups' findings are kept without their text. */
    static final int KEPT_IN_FULL = 500;

    private final ServerCase server;
    private final List<Finding> findings = new ArrayList<>();
    /** Those without their text, each with the queue that can be examined again for it. */
    private final IdentityHashMap<Finding, QueueCase> shortened = new IdentityHashMap<>();
    /** The places in {@link #findings} of those about each queue; under "", of those about the whole server. */
    private final Map<String, List<Integer>> placesByQueue = new HashMap<>();

    /** @param queue keeps only what concerns this queue or the whole server; null for everything */
    public Diagnosis(ServerCase server, @Nullable String queue) {
        this.server = server;
        findings.addAll(Doctor.examineServer(server));
        server.queues().forEach(each -> Doctor.examineQueue(each, server).forEach(finding -> add(finding, each)));
        findings.removeIf(finding -> queue != null && !finding.concerns(queue));
        findings.sort(Finding.ORDER);
        for (int place = 0; place < findings.size(); place++) {
            placesByQueue
                    .computeIfAbsent(
                            Objects.requireNonNullElse(findings.get(place).queue(), ""), name -> new ArrayList<>())
                    .add(place);
        }
    }

    private void add(Finding finding, QueueCase queue) {
        if (findings.size() < KEPT_IN_FULL || finding.group() == null) {
            findings.add(finding);
        } else {
            Finding brief = finding.withoutText();
            findings.add(brief);
            shortened.put(brief, queue);
        }
    }

    public ServerCase server() {
        return server;
    }

    /** Pass one through {@link #inFull} before reading its summary, evidence or actions. */
    public List<Finding> findings() {
        return findings;
    }

    /** Those about a queue and its groups, in the same order. */
    public List<Finding> findingsOf(String queue) {
        return placesByQueue.getOrDefault(queue, List.of()).stream()
                .map(findings::get)
                .toList();
    }

    /** Those about a group, its queue or the whole server, in the same order. */
    private Stream<Finding> findingsAbout(GroupCase group) {
        return Stream.of(group.queueName(), "")
                .flatMap(queue -> placesByQueue.getOrDefault(queue, List.of()).stream())
                .sorted()
                .map(findings::get)
                .filter(finding -> finding.concerns(group.queueName(), group.name()));
    }

    public Finding inFull(Finding finding) {
        QueueCase queue = shortened.get(finding);
        return queue == null
                ? finding
                : queue.groups().stream()
                        .filter(group -> group.name().equals(finding.group()))
                        .flatMap(group -> Doctor.examineGroup(group, queue, server).stream())
                        .filter(full -> full.withoutText().equals(finding))
                        .findFirst()
                        .orElseThrow();
    }

    public Stream<Chain> chains() {
        return server.groups()
                .map(group -> new Chain(
                        group,
                        server,
                        findingsAbout(group)
                                .filter(finding ->
                                        finding.code().link() != null && finding.severity() != Severity.ADVICE)
                                .findFirst()
                                .orElse(null)));
    }
}
