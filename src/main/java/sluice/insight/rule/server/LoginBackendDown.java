package sluice.insight.rule.server;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.auth.LoginStatus;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;

/** An authenticator gives no answer, so the clients that it would have to judge cannot connect. */
public final class LoginBackendDown {
    private LoginBackendDown() {}

    public static @Nullable Finding check(ServerCase server) {
        Map<String, LoginStatus> byNode = server.now().edges().logins();
        List<LoginStatus.OfBackend> down =
                byNode.values().stream().flatMap(LoginBackendDown::failing).toList();
        if (down.isEmpty()) {
            return null;
        }
        LoginStatus.OfBackend longest =
                Collections.max(down, Comparator.comparingLong(LoginStatus.OfBackend::failingForMs));
        String error = requireNonNull(longest.error());
        return Draft.of(
                        Code.LOGIN_BACKEND_DOWN,
                        longest.failingForMs() >= server.window().ms() ? Severity.CRITICAL : Severity.WARNING)
                .with(
                        "authenticators",
                        down.stream().map(LoginStatus.OfBackend::key).distinct().toList())
                .with(
                        "nodes",
                        byNode.entrySet().stream()
                                .filter(node -> !node.getKey().isEmpty()
                                        && failing(node.getValue()).findAny().isPresent())
                                .map(Map.Entry::getKey)
                                .toList())
                .with("down_for_ms", longest.failingForMs())
                .with("error", error)
                .action(Commands.run(
                        Phrase.of(
                                "Each new login tries it again; if its address or password changed, edit the config file and apply it",
                                "每次新的登录都会重试；如果地址或密码已变更，请修改配置文件后重新加载"),
                        "reload"))
                .say(
                        "New clients are turned away, since {0} ({1}) has been failing for {2}: {3}. Connected clients are not affected.",
                        "{0}（{1}）已故障 {2}，新客户端无法登录：{3}。已连接的客户端不受影响。",
                        longest.key(),
                        longest.target(),
                        Say.time((double) longest.failingForMs()),
                        Say.error(error));
    }

    private static Stream<LoginStatus.OfBackend> failing(LoginStatus node) {
        return node.backends().stream().filter(backend -> backend.error() != null);
    }
}
