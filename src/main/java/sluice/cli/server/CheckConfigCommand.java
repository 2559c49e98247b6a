package sluice.cli.server;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Home;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Terminal;
import sluice.config.ConfigErrors;
import sluice.config.ConfigException;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.server.ConnectionCheck;
import sluice.server.Server;
import sluice.setting.Refusal;

@Command(
        name = "check-config",
        description =
                "Check a config file, with the environment's overrides and the files it names. It changes nothing.",
        footer = "  sluice check-config sluice.conf")
public final class CheckConfigCommand implements Runnable {
    private final Terminal terminal;

    @Parameters(arity = "0..1", paramLabel = "FILE", description = "The same as --config.")
    private @Nullable Path file;

    @Option(
            names = "--connect",
            description =
                    "Also log in to each authenticator, source and sink, and check each table's columns and unique key.")
    private boolean connect;

    @Mixin
    private Home home;

    CheckConfigCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public void run() {
        ConfigSource given = home.source(List.of());
        ConfigSource source = file == null ? given : new ConfigSource(file, given.environment(), given.flags());
        ConfigTree tree = ConfigTree.load(source);
        tree.warnings().forEach(warning -> terminal.note("warning: " + warning));
        List<ConfigException> errors = ConfigErrors.of(tree, CheckConfigCommand::check);
        if (errors.size() > 1) {
            errors.forEach(error -> terminal.error(error.getMessage()));
            throw new CommandFailure("The configuration has " + errors.size() + " errors.");
        }
        Settings settings = check(tree);
        int queues = settings.declarations().queues().size();
        String subject = source.file() == null
                ? "With no file, the configuration"
                : source.file().toString();
        terminal.say(subject + " is valid, and declares " + Format.count(queues, "queue") + ".");
        if (connect) {
            report(ConnectionCheck.ofAll(settings));
        }
    }

    private static Settings check(ConfigTree tree) {
        Settings settings = Server.check(tree);
        try {
            settings.declarations().checkAlone();
        } catch (Refusal refusal) {
            throw tree.locate(refusal);
        }
        return settings;
    }

    private void report(List<ConnectionCheck> checks) {
        for (ConnectionCheck check : checks) {
            terminal.say((check.ok() ? "ok      " : "FAILED  ") + check.key() + " (" + check.target() + "): "
                    + check.detail());
        }
        long failed = checks.stream().filter(check -> !check.ok()).count();
        if (failed > 0) {
            throw new CommandFailure(
                    failed + " of " + checks.size()
                            + " authenticators, sources and sinks cannot be used. The server would start all the same, and keep trying them.");
        }
        if (checks.isEmpty()) {
            terminal.say("It has no authenticators, sources or sinks to connect to.");
        }
    }
}
