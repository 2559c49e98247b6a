package sluice.cli;

import java.util.Iterator;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import sluice.cli.demo.Story;
import sluice.cli.terminal.Terminal;
import sluice.setting.Text;

@Command(
        name = "demo",
        description = "Play an incident on a throw-away server, with real MQTT devices and workers.",
        footer = {"  sluice demo", "  sluice demo outage --mqtt 127.0.0.1:1884 --http 127.0.0.1:18084"})
final class DemoCommand implements Callable<Integer> {

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Story.ALL.stream().map(Story::name).iterator();
        }
    }

    private final Terminal terminal;

    @Spec
    private CommandSpec command;

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "INCIDENT",
            completionCandidates = Names.class,
            description = "slow-gateway (the default), surge, outage or fleet.")
    private String name = "slow-gateway";

    @Option(
            names = "--mqtt",
            paramLabel = "HOST:PORT",
            description = "The MQTT listener (default: 127.0.0.1:1883, or any port if that is taken).")
    private @Nullable String mqtt;

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "The REST API (default: 127.0.0.1:18083, or any port if that is taken).")
    private @Nullable String http;

    @Option(names = "--once", description = "Exit after the recovery.")
    private boolean once;

    @Option(
            names = "--autopilot",
            description = "Play slow-gateway with nobody at the keyboard, and end with the incident's report.")
    private boolean autopilot;

    DemoCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        Story incident = incident();
        if (autopilot && !incident.name().equals(Story.WITH_AUTOPILOT.name())) {
            throw new ParameterException(
                    command.commandLine(), "--autopilot plays only " + Story.WITH_AUTOPILOT.name() + ".");
        }
        incident = autopilot ? Story.WITH_AUTOPILOT : incident;
        try (DemoServer server = new DemoServer(incident, mqtt, http)) {
            server.facts(terminal).print(terminal, "Sluice demo: " + incident.name());
            DemoStage stage = new DemoStage(terminal, server, incident, once);
            incident.play(server.cast(), stage);
            if (!once) {
                terminal.say("");
                server.facts(terminal).print(terminal, "The server runs on until Ctrl-C, which also removes its data.");
                stage.narrate("Try:");
                incident.encores().forEach(encore -> terminal.say("  " + encore));
                terminal.say("  sluice doctor --watch");
                new CountDownLatch(1).await();
            }
            return 0;
        }
    }

    private Story incident() {

        return Story.ALL.stream()
                .filter(incident -> incident.name().equalsIgnoreCase(name.replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new ParameterException(
                        command.commandLine(),
                        "There is no incident " + Text.quote(name) + ". Choose from " + String.join(", ", new Names())
                                + "."));
    }
}
