package sluice.insight.rule.server;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import sluice.engine.reconcile.Drift;
import sluice.insight.finding.Action;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;
import sluice.setting.Json;

/** Live settings differ from the config file. */
public final class ConfigDrift {
    private ConfigDrift() {}

    public static List<Finding> check(ServerCase server) {
        return server.now().drift().stream().map(ConfigDrift::describe).toList();
    }

    private static Finding describe(Drift drift) {
        Draft draft = new Draft(Code.CONFIG_DRIFT, Severity.ADVICE, drift.queue(), drift.group());
        Action audit = Commands.run(
                Phrase.of("See who changed it; to keep the change, put it in the file", "查看是谁修改的；如需保留，请写入配置文件"),
                "audit");
        String limit = drift.limit();
        Phrase subject = limit == null ? Phrase.NONE : Phrase.of("Rate limit {0}: ", "共享限速 {0}：", limit);
        if (limit != null) {
            draft.with("limit", limit);
        }
        ObjectNode live = drift.live();
        if (live == null) {
            return draft.with("differences", 1)
                    .action(audit)
                    .say("{0}The config file declares it, but it has been deleted.", "{0}配置文件中有声明，但它已被删除。", subject);
        }
        ObjectNode cure = drift.cure();
        List<String> fields = cure.properties().stream().map(Map.Entry::getKey).toList();
        Phrase goBack = Phrase.of("Go back to the file's settings", "恢复为配置文件中的设置");
        return draft.with("differences", fields.size())
                .with("file", cure)
                .with("live", Json.diff(drift.declared(), live))
                .action(
                        limit != null
                                ? Commands.setLimit(goBack, limit, cure)
                                : Commands.set(goBack, requireNonNull(drift.queue()), drift.group(), cure))
                .action(audit)
                .say(
                        "{0}Live changes to {1} differ from the config file, and will outlast a restart.",
                        "{0}{1} 的在线修改与配置文件不一致，重启后仍然有效。", subject, String.join(", ", fields));
    }
}
