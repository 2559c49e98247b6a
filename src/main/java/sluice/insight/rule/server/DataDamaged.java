package sluice.insight.rule.server;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;

/** The daily check of the stored records has met one that cannot be read. */
public final class DataDamaged {
    private DataDamaged() {}

    public static @Nullable Finding check(ServerCase server) {
        String damage = server.now().disk().damage();
        if (damage == null) {
            return null;
        }
        return Draft.of(Code.DATA_DAMAGED, Severity.CRITICAL)
                .with("cause", damage)
                .with("free_bytes", server.now().disk().freeBytes())
                .action(Commands.run(
                        Phrase.of(
                                "Stop the server, then restore a backup or save what can be read",
                                "停止服务器，然后恢复备份，或抢救仍可读取的数据"),
                        "repair",
                        "--help"))
                .say(
                        "A stored file cannot be read, and its shard will fail when it needs that part: {0}.",
                        "有存储文件无法读取，分片用到该部分时将会失败：{0}。", damage);
    }
}
