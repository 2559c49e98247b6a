package sluice.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import sluice.cli.connect.Rest;
import sluice.cli.demo.Stage;
import sluice.cli.demo.Story;
import sluice.cli.diagnose.DoctorScreen;
import sluice.cli.queue.GroupName;
import sluice.cli.queue.LagTable;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Terminal;
import sluice.cli.terminal.Tone;

/** Shows an incident as it happens: a line of figures every two seconds, with the story between them. */
final class DemoStage implements Stage {

    private static final Duration BEAT = Duration.ofSeconds(2);
    private static final Duration WARMING_UP = Duration.ofSeconds(20);
    private static final long CALM_AGE_MS = 200;
    private static final Duration UNNOTICED = Duration.ofSeconds(10);
    private static final Duration SETTLING = Duration.ofSeconds(4);
    private static final Duration FOR_THE_DOCTOR = Duration.ofSeconds(30);
    private static final Duration FOR_RECOVERY = Duration.ofMinutes(3);
    private static final int BAR_WIDTH = 32;
    private static final String COLUMNS = "%8s %7s %7s %8s %8s %7s  ";

    private final Terminal terminal;
    private final DemoServer server;
    private final Rest rest;
    private final Story incident;
    private final boolean once;
    private final Set<String> alertsShown = new HashSet<>();
    private int stepsShown;
    private long startNs;
    private long shownAtNs;
    private JsonNode shown = JsonText.object();
    private boolean needsTitles = true;

    /** @param once whether to give up on a recovery that does not come */
    DemoStage(Terminal outer, DemoServer server, Story incident, boolean once) {
        Map<String, String> environment = new HashMap<>(outer.environment());
        environment.keySet().removeIf(name -> name.startsWith("SLUICE_"));
        environment.put("SLUICE_DATA_DIR", server.dataDir().toString());
        terminal = new Terminal(outer.in(), outer.out(), outer.err(), environment, outer.keyboard());
        this.server = server;
        rest = server.rest();
        this.incident = incident;
        this.once = once;
    }

    @Override
    public void narrate(String sentence) {
        terminal.say("");
        terminal.paragraph("", Tone.STRONG, sentence);
    }

    @Override
    public void watch(Duration length) throws InterruptedException {
        watchUntil(() -> false, length);
    }

    @Override
    public void watchRecovery() throws InterruptedException {
        if (!watchUntil(this::hasRecovered, once ? FOR_RECOVERY : Duration.ofDays(365))) {
            throw new CommandFailure(
                    "The queue did not recover within " + Format.duration(FOR_RECOVERY.toMillis()) + ".");
        }
        watch(SETTLING);
        JsonNode totals = shown.path("totals");
        String fates = totals.propertyStream()
                .filter(total -> !total.getKey().matches("enqueued|replayed")
                        && total.getValue().asLong() > 0)
                .map(total -> Format.count(total.getValue()) + " " + total.getKey())
                .collect(Collectors.joining(", "));
        narrate("Recovered, with every message accounted for. Of " + Format.count(totals.path("enqueued")) + ": "
                + fates + ", " + Format.count(shown.path("lag")) + " in progress.");
    }

    @Override
    public void watchIncidentEnd() throws InterruptedException {
        if (!watchUntil(
                () -> rest.rows("/incidents").stream().allMatch(each -> each.hasNonNull("ended_at")), FOR_RECOVERY)) {
            throw new CommandFailure(
                    "The incident did not end within " + Format.duration(FOR_RECOVERY.toMillis()) + ".");
        }
    }

    private void printSteps() {
        List<JsonNode> steps = rest.get(GroupName.path(incident.queue(), "default") + "/autopilot")
                .json()
                .path("history")
                .valueStream()
                .toList();
        for (; stepsShown < steps.size(); stepsShown++) {
            terminal.paragraph(
                    " ".repeat(4),
                    Tone.COMMAND,
                    "Autopilot: "
                            + steps.get(steps.size() - 1 - stepsShown)
                                    .path("summary")
                                    .asText());
        }
    }

    private boolean hasRecovered() {
        return shown.path("ready").asLong() == 0
                && !shown.path("breaker").asText().contains("open");
    }

    @Override
    public JsonNode diagnose(String... codes) throws InterruptedException {
        watch(UNNOTICED);
        watchUntil(() -> finds(List.of(codes)), FOR_THE_DOCTOR);
        JsonNode diagnosis = rest.get("/doctor").json();
        prompt("sluice doctor");
        new DoctorScreen(terminal, false).print(diagnosis);
        return diagnosis;
    }

    private boolean finds(List<String> codes) {
        List<JsonNode> findings = rest.get("/doctor").rows();
        return findings.stream()
                        .anyMatch(finding -> !finding.path("severity").asText().equals("advice"))
                && findings.stream()
                        .map(finding -> finding.path("code").asText())
                        .toList()
                        .containsAll(codes);
    }

    @Override
    public void offer(String cure) {
        Terminal.Keyboard keyboard = terminal.keyboard();
        if (keyboard == null) {
            return;
        }
        terminal.say("");
        String answer = keyboard.ask(cure + " [Y/n] ", false);
        if (answer != null && answer.strip().matches("(?i)no?")) {
            narrate("The incident goes on. Try your own commands in a second terminal.");
            keyboard.ask("Press Enter when you want the demo to go on. ", false);
        }
        countFromNow();
    }

    private void countFromNow() {
        shown = progress();
        shownAtNs = System.nanoTime();
    }

    @Override
    public void type(String command) {
        prompt(command);
        String[] words = command.split(" ", -1);
        if (server.runUndisturbed(() -> Main.run(terminal, Arrays.copyOfRange(words, 1, words.length))) != 0) {
            throw new CommandFailure("The demo cannot go on without that command.");
        }
    }

    private void prompt(String command) {
        terminal.say("");
        terminal.out().println("$ " + terminal.paint(Tone.COMMAND, command));
        needsTitles = true;
    }

    private boolean watchUntil(BooleanSupplier done, Duration most) throws InterruptedException {
        if (shown.isEmpty()) {
            warmUp();
            countFromNow();
            startNs = shownAtNs;
        }
        for (long beat = 0; beat < most.dividedBy(BEAT); beat++) {
            TimeUnit.NANOSECONDS.sleep(shownAtNs + BEAT.toNanos() - System.nanoTime());
            printFigures();
            printAlerts();
            printSteps();
            if (done.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }

    /** A JVM that has just started falls behind for a moment, which is no part of the story. */
    private void warmUp() throws InterruptedException {
        long endNs = System.nanoTime() + WARMING_UP.toNanos();
        while (!keepsUp(progress()) && System.nanoTime() - endNs < 0) {
            Thread.sleep(CALM_AGE_MS);
        }
    }

    private static boolean keepsUp(JsonNode progress) {
        return progress.at("/totals/acked").asLong() > 0
                && progress.path("oldest_age_ms").asLong() < CALM_AGE_MS;
    }

    private void printAlerts() {
        for (JsonNode alert : rest.get("/alerts").rows()) {
            String state = alert.path("state").asText();
            if (alertsShown.add(alert.path("id").asText() + " " + state)) {
                terminal.paragraph(
                        " ".repeat(4),
                        state.equals("firing") ? Tone.WARNING : Tone.GOOD,
                        "Alert " + alert.path("rule").asText() + " is " + state + ".");
            }
        }
    }

    private void printFigures() {
        JsonNode now = progress();
        long nowNs = System.nanoTime();
        long lag = now.path("lag").asLong();
        long arrived = now.at("/totals/enqueued").asLong()
                - shown.at("/totals/enqueued").asLong();
        long growth = lag - shown.path("lag").asLong();
        double seconds = (nowNs - shownAtNs) / 1e9;
        if (needsTitles) {
            needsTitles = false;
            terminal.say("");
            terminal.out()
                    .println(terminal.paint(
                            Tone.FAINT,
                            String.format(Locale.ROOT, COLUMNS, "time", "in/s", "out/s", "workers", "oldest", "lag")
                                    .stripTrailing()));
        }
        String figures = String.format(
                Locale.ROOT,
                COLUMNS,
                Format.duration(Math.round((nowNs - startNs) / 1e9) * 1000),
                Format.count(Math.round(arrived / seconds)),
                Format.count(Math.round((arrived - growth) / seconds)),
                Format.count(now.path("consumers")),
                lag == 0 ? "-" : Format.duration(now.path("oldest_age_ms")),
                Format.count(lag));
        String bar = "█".repeat((int) Math.min(BAR_WIDTH, BAR_WIDTH * lag / incident.largeLag()));
        terminal.out()
                .println((figures
                                + terminal.paint(
                                        growth > 0 && now.path("ready").asLong() > 0 ? Tone.BAD : Tone.GOOD, bar)
                                + " " + LagTable.state(now))
                        .stripTrailing());
        shown = now;
        shownAtNs = nowNs;
    }

    private JsonNode progress() {
        return rest.get(GroupName.path(incident.queue(), "default") + "/progress")
                .json();
    }
}
