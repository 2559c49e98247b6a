package sluice.cli.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.queue.GroupName;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.setting.Text;

@Command(
        name = "import",
        description = "Deliver exported dead letters again, as edited, to their group alone. It is safe to repeat.",
        footer = {"  sluice dead import orders fixed.jsonl", "  sluice dead import orders billing fixed.jsonl --dry-run"
        })
final class DeadImportCommand implements Callable<Integer> {
    private static final int BATCH_LETTERS = 1000;
    private static final int BATCH_CHARS = 256 << 10;
    private static final int SHOWN_SKIPS = 5;
    /** How the server's refusals name a letter of a request. */
    private static final Pattern PLACE = Pattern.compile("letters\\[(\\d+)]\\.?");

    private record Line(long number, JsonNode letter) {}

    /** What one pass over the file did, or would do. */
    private static final class Tally {
        long imported;
        long skipped;
        final List<String> firstSkips = new ArrayList<>();
    }

    @Parameters(
            arity = "2..3",
            paramLabel = "QUEUE [GROUP] FILE",
            hideParamSyntax = true,
            description = "The queue, the group (default: default), and the JSON Lines, or - for standard input.")
    private List<String> arguments = List.of();

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Another way to name the group.")
    private @Nullable String groupOption;

    @Option(names = "--dry-run", description = "Only check the file, and count.")
    private boolean dryRun;

    @Mixin
    private Confirmation confirmation;

    @Mixin
    private RestOptions client;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() {
        GroupName group =
                GroupName.of(arguments.get(0), arguments.size() == 3 ? arguments.get(1) : null, groupOption, command);
        String name = arguments.get(arguments.size() - 1);
        try {
            if (Files.isRegularFile(Path.of(name))) {
                run(group, Path.of(name));
                return 0;
            }
            // The lines are read twice, which a pipe does not allow.
            Path copy = Files.createTempFile("sluice-dead", ".jsonl");
            try (InputStream in = name.equals("-") ? client.terminal().in() : Files.newInputStream(Path.of(name));
                    OutputStream out = Files.newOutputStream(copy)) {
                in.transferTo(out);
                run(group, copy);
                return 0;
            } finally {
                Files.delete(copy);
            }
        } catch (NoSuchFileException e) {
            throw new CommandFailure("There is no file " + Text.quote(name) + ".");
        } catch (CharacterCodingException e) {
            throw new CommandFailure(Text.quote(name) + " is not UTF-8 text. Write a binary payload in base64.");
        } catch (IOException e) {
            throw new CommandFailure(Text.quote(name) + " cannot be read: " + Text.deepestCause(e));
        }
    }

    /** The first pass changes nothing, so a mistake on any line stops the import before it starts. */
    private void run(GroupName group, Path file) throws IOException {
        String path = group.path() + "/dead/import";
        Tally tally = send(file, Rest.dryRun(path));
        String sentence = "This " + (dryRun ? "would" : "will") + " import "
                + Format.count(tally.imported, "dead letter") + " to " + group + ".";
        if (!dryRun && tally.imported > 0) {
            confirmation.require(() -> sentence);
            tally = send(file, path);
        }
        tally.firstSkips.forEach(client.terminal()::note);
        ObjectNode totals = JsonText.object().put("imported", tally.imported).put("skipped", tally.skipped);
        client.show(
                new Rest.Reply(JsonText.write(totals), totals),
                (dryRun ? sentence : Format.count(tally.imported, "dead letter") + " imported.")
                        + (tally.skipped == 0 ? "" : " " + Format.count(tally.skipped) + " skipped."));
    }

    private Tally send(Path file, String path) throws IOException {
        Rest rest = client.rest();
        Tally tally = new Tally();
        Set<String> ids = new HashSet<>();
        List<Line> batch = new ArrayList<>();
        long chars = 0;
        try (BufferedReader in = Files.newBufferedReader(file, charsetOf(file))) {
            long number = 0;
            for (String text = in.readLine(); text != null; text = in.readLine()) {
                number++;
                if (text.replace('\uFEFF', ' ').isBlank()) {
                    continue;
                }
                if (batch.size() == BATCH_LETTERS || (!batch.isEmpty() && chars + text.length() > BATCH_CHARS)) {
                    post(rest, path, batch, tally);
                    batch.clear();
                    chars = 0;
                }
                batch.add(line(number, text, ids));
                chars += text.length();
            }
        }
        post(rest, path, batch, tally);
        return tally;
    }

    /** Windows PowerShell writes what is redirected to a file in UTF-16. */
    private static Charset charsetOf(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return in.read() >= 0xFE ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8;
        }
    }

    private static Line line(long number, String text, Set<String> earlierIds) {
        JsonNode letter = JsonText.read(text.startsWith("\uFEFF") ? text.substring(1) : text);
        if (!letter.path("id").isTextual()) {
            throw new CommandFailure("Line " + number
                    + " is not a JSON object with an id. Keep each letter on one line, as jq -c does.");
        }
        if (!earlierIds.add(letter.path("id").asText().toUpperCase(Locale.ROOT))) {
            throw new CommandFailure(
                    "Line " + number + " repeats an earlier line's id. A dead letter comes back as one message.");
        }
        return new Line(number, letter);
    }

    private static void post(Rest rest, String path, List<Line> batch, Tally tally) {
        ObjectNode body = JsonText.object();
        body.putArray("letters").addAll(batch.stream().map(Line::letter).toList());
        List<JsonNode> fates;
        try {
            fates = rest.call("POST", path, body).rows();
        } catch (CommandFailure e) {
            throw new CommandFailure(PLACE.matcher(String.valueOf(e.getMessage()))
                    .replaceFirst(place -> "Line "
                            + batch.get(Integer.parseInt(place.group(1))).number() + ": "));
        }
        for (int i = 0; i < fates.size(); i++) {
            String remark = "Line " + batch.get(i).number() + ": "
                    + fates.get(i).path("reason").asText();
            switch (fates.get(i).path("result").asText()) {
                case "imported" -> tally.imported++;
                case "skipped" -> {
                    if (tally.skipped++ < SHOWN_SKIPS) {
                        tally.firstSkips.add(remark);
                    }
                }
                default -> throw new CommandFailure(remark);
            }
        }
    }
}
