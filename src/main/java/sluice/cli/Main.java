package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;
import sluice.cli.diagnose.AlertsCommand;
import sluice.cli.diagnose.AuditCommand;
import sluice.cli.diagnose.ConsumersCommand;
import sluice.cli.diagnose.DoctorCommand;
import sluice.cli.diagnose.ErrorsCommand;
import sluice.cli.diagnose.IncidentCommand;
import sluice.cli.diagnose.LagCommand;
import sluice.cli.diagnose.PlanCommand;
import sluice.cli.diagnose.SinksCommand;
import sluice.cli.diagnose.TenantsCommand;
import sluice.cli.message.DeadCommand;
import sluice.cli.message.ExplainCommand;
import sluice.cli.message.PeekCommand;
import sluice.cli.message.PubCommand;
import sluice.cli.message.ScheduledCommand;
import sluice.cli.message.SubCommand;
import sluice.cli.message.TraceCommand;
import sluice.cli.migrate.ImportCommand;
import sluice.cli.queue.GroupCommand;
import sluice.cli.queue.LimitCommand;
import sluice.cli.queue.QueueCommand;
import sluice.cli.server.BackupCommand;
import sluice.cli.server.CheckConfigCommand;
import sluice.cli.server.ClusterCommand;
import sluice.cli.server.ReloadCommand;
import sluice.cli.server.RepairCommand;
import sluice.cli.server.RestoreCommand;
import sluice.cli.server.ServeCommand;
import sluice.cli.session.BanCommand;
import sluice.cli.session.DisconnectsCommand;
import sluice.cli.session.KickCommand;
import sluice.cli.session.SessionsCommand;
import sluice.cli.session.UserCommand;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Terminal;
import sluice.cli.work.WorkCommand;
import sluice.config.ConfigException;
import sluice.server.StartFailure;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Parses the command line and turns failures into one sentence and an exit status. */
@Command(
        name = "sluice",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        footerHeading = "%nExamples:%n",
        description = "An MQTT queue server for messages that arrive faster than workers can handle them.",
        footer = {
            "  sluice demo",
            "  sluice serve",
            "  sluice queue create orders --filter 'shop/+/orders'",
            "  sluice lag --watch",
            "%nExit status: 0 done, 1 failed, 2 wrong usage. Each command has its own --help."
        })
public final class Main {
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            ServeCommand.class,
            CheckConfigCommand.class,
            ImportCommand.class,
            ReloadCommand.class,
            UserCommand.class,
            QueueCommand.class,
            GroupCommand.class,
            LimitCommand.class,
            DeadCommand.class,
            ScheduledCommand.class,
            LagCommand.class,
            DoctorCommand.class,
            AlertsCommand.class,
            IncidentCommand.class,
            SinksCommand.class,
            TraceCommand.class,
            PeekCommand.class,
            ExplainCommand.class,
            PlanCommand.class,
            ConsumersCommand.class,
            ErrorsCommand.class,
            TenantsCommand.class,
            AuditCommand.class,
            SessionsCommand.class,
            DisconnectsCommand.class,
            KickCommand.class,
            BanCommand.class,
            ClusterCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            RepairCommand.class,
            BenchCommand.class,
            PubCommand.class,
            SubCommand.class,
            WorkCommand.class,
            CompletionCommand.class,
            CommandLine.HelpCommand.class);

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"sluice " + Objects.requireNonNullElse(version, "(not packaged)")};
        }
    }

    /** Hands the terminal to every command and mixin whose constructor takes it. */
    private record Factory(Terminal terminal) implements CommandLine.IFactory {
        @Override
        public <T> T create(Class<T> type) throws Exception {
            try {
                Constructor<T> constructor = type.getDeclaredConstructor(Terminal.class);
                constructor.setAccessible(true);
                return constructor.newInstance(terminal);
            } catch (NoSuchMethodException needsNone) {
                return CommandLine.defaultFactory().create(type);
            }
        }
    }

    private Main() {}

    public static void main(String[] args) {
        Terminal terminal = Terminal.ofProcess();
        // Logs carry users' text, which the default encoding of a bare container would turn into question marks.
        System.setErr(terminal.err());
        System.exit(run(terminal, args));
    }

    static int run(Terminal terminal, String... args) {
        if (Arrays.stream(args).anyMatch(arg -> arg.indexOf('\uFFFD') >= 0)) {
            terminal.error("An argument has characters that this locale cannot carry. Set LC_ALL=C.UTF-8.");
            return CommandLine.ExitCode.USAGE;
        }
        // Reading every command's annotations would cost more than running the one that was asked for.
        List<Class<?>> named = COMMANDS.stream()
                .filter(type ->
                        args.length > 0 && type.getSimpleName().equalsIgnoreCase(args[0].replace("-", "") + "Command"))
                .filter(type -> type.getAnnotation(Command.class).name().equals(args[0]))
                .filter(type -> type != CommandLine.HelpCommand.class)
                .toList();
        return parser(terminal, named.isEmpty() ? COMMANDS : named).execute(args);
    }

    static CommandLine fullParser(Terminal terminal) {
        return parser(terminal, COMMANDS);
    }

    private static CommandLine parser(Terminal terminal, List<Class<?>> commands) {
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        CommandLine parser = new CommandLine(new Main(), new Factory(terminal));
        commands.forEach(parser::addSubcommand);
        return parser.setOut(new PrintWriter(terminal.out(), true, UTF_8))
                .setErr(new PrintWriter(terminal.err(), true, UTF_8))
                .setColorScheme(Help.defaultColorScheme(terminal.coloured() ? Help.Ansi.ON : Help.Ansi.OFF))
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, args) -> wrongUsage(terminal, error))
                .setExecutionExceptionHandler((error, command, parsed) -> failed(terminal, error));
    }

    private static int wrongUsage(Terminal terminal, ParameterException error) {
        CommandLine command = error.getCommandLine();
        String problem = String.valueOf(error.getMessage()).replaceFirst("^Error: ", "");
        if (error instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            problem = unknown(command, unmatched);
        } else if (problem.equals("Missing required subcommand")) {
            command.usage(command.getErr());
            return CommandLine.ExitCode.USAGE;
        }
        terminal.error(problem);
        terminal.note("See: " + command.getCommandSpec().qualifiedName() + " --help");
        return CommandLine.ExitCode.USAGE;
    }

    private static String unknown(CommandLine command, UnmatchedArgumentException error) {
        String word = error.getUnmatched().get(0);
        if (error.isUnknownOption()) {
            String option = word.replaceFirst("=.*", "");
            List<String> options = command.getCommandSpec().optionsMap().keySet().stream()
                    .filter(name -> name.startsWith("--"))
                    .toList();
            return "Unknown option " + Text.quote(option) + "." + Text.didYouMean(option, options);
        }
        Set<String> verbs = command.getSubcommands().keySet();
        return verbs.isEmpty()
                ? "Unexpected argument " + Text.quote(word) + "."
                : "Unknown command " + Text.quote(word) + "." + Text.didYouMean(word, verbs);
    }

    /** Anything but a failure that we worded is a bug, and keeps its stack trace. */
    private static int failed(Terminal terminal, Exception error) throws Exception {
        if (error instanceof CommandFailure
                || error instanceof ConfigException
                || error instanceof StartFailure
                || error instanceof Refusal) {
            terminal.error(String.valueOf(error.getMessage()));
            return CommandLine.ExitCode.SOFTWARE;
        }
        throw error;
    }
}
