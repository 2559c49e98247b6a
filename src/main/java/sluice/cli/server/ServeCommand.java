package sluice.cli.server;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import sluice.cli.connect.Home;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Terminal;
import sluice.config.ConfigSource;
import sluice.log.LineLogger;
import sluice.log.LogFormat;
import sluice.server.Server;

@Command(
        name = "serve",
        description = "Run the server until SIGTERM or Ctrl-C.",
        footer = {
            "  sluice serve",
            "  sluice serve --config sluice.conf",
            "  sluice serve --data /var/lib/sluice --mqtt 127.0.0.1:1884 --http 127.0.0.1:18084"
        })
public final class ServeCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Spec
    private CommandSpec command;

    @Mixin
    private Home home;

    @Option(names = "--mqtt", paramLabel = "HOST:PORT", description = "The MQTT listener (default: 127.0.0.1:1883).")
    private @Nullable String mqtt;

    @Option(names = "--http", paramLabel = "HOST:PORT", description = "The REST API (default: 127.0.0.1:18083).")
    private @Nullable String http;

    ServeCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        List<ConfigSource.Flag> flags = new ArrayList<>();
        if (mqtt != null) {
            flags.add(new ConfigSource.Flag("--mqtt", "listeners.tcp.default.bind", mqtt));
            flags.add(new ConfigSource.Flag("--mqtt", "listeners.tcp.default.enable", "true"));
        }
        if (http != null) {
            flags.add(new ConfigSource.Flag("--http", "http.bind", http));
        }
        Server server = Server.start(home.source(flags));
        Thread stop = new Thread(() -> stop(server, terminal), "stop");
        Runtime.getRuntime().addShutdownHook(stop);
        announce(server);
        try {
            server.awaitFailure();
        } catch (RuntimeException e) {
            Runtime.getRuntime().removeShutdownHook(stop);
            throw e;
        }
        return 0;
    }

    /** A container's log joins both outputs, so in JSON this one is JSON too. */
    private void announce(Server server) {
        String version = command.root().version()[0];
        if (LineLogger.format() == LogFormat.JSON) {
            Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> LoggerFactory.getLogger(ServeCommand.class)
                    .error("thread_failed thread={}", thread.getName(), thrown));
            sayInJson(
                    terminal,
                    "server_ready Sluice is ready. version={} mqtt={} http={}",
                    version,
                    server.summary().get("MQTT"),
                    server.url());
            return;
        }
        Facts facts = new Facts().add("Dashboard", server.dashboard(terminal.keyboard() != null));
        server.summary().forEach(facts::add);
        facts.print(terminal, version);
        terminal.say("Sluice is ready.");
    }

    private static void sayInJson(Terminal terminal, String pattern, @Nullable Object... arguments) {
        terminal.out()
                .println(LogFormat.JSON.entry(Level.INFO, ServeCommand.class.getName(), pattern, arguments, null));
    }

    /** The JVM would report the signal as status 143, which service managers take for a failure. */
    private static void stop(Server server, Terminal terminal) {
        server.close();
        if (LineLogger.format() == LogFormat.JSON) {
            sayInJson(terminal, "server_stopped Sluice has stopped.");
        } else {
            terminal.say("Sluice has stopped.");
        }
        Runtime.getRuntime().halt(0);
    }
}
