package sluice.insight.rule.server;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;

/** Synced writes take so long that every publish and delivery waits for them. */
public final class SlowDisk {
    private static final double SLOW_MS = 50;
    private static final double HARMFUL_MS = 200;
    private static final int MIN_COMMITS = 3;

    private SlowDisk() {}

    public static @Nullable Finding check(ServerCase server) {
        long commits = server.count(each -> each.disk().commits().batches());
        if (server.now().shards().onKafka()
                || commits < MIN_COMMITS
                || server.commitMs() < SLOW_MS
                || server.diskBusyShare() < 0.5) {
            return null;
        }
        return Draft.of(Code.SLOW_DISK, Severity.warningIf(server.commitMs() >= HARMFUL_MS))
                .with("commit_ms", server.commitMs())
                .with("commits", commits)
                .with("bytes", server.count(each -> each.disk().commits().bytes()))
                .with("busy_share", server.diskBusyShare())
                .action(Commands.run(
                        Phrase.of(
                                "See which queues write most; then give data_dir a faster or less busy disk",
                                "查看哪些队列写入最多，并为 data_dir 换用更快或更空闲的磁盘"),
                        "lag"))
                .say(
                        "A synced write takes {0} and the disk is busy {1} of the time, so acknowledgements and deliveries wait for it.",
                        "每次同步写入耗时 {0}，磁盘 {1} 的时间处于繁忙状态，确认和投递都在等待磁盘。",
                        Say.time(server.commitMs()),
                        Say.percent(server.diskBusyShare()));
    }
}
