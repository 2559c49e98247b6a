package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import sluice.cli.terminal.Terminal;
import sluice.insight.EveryFinding;

class OfflineCommandsTest {
    private static final CommandLine PARSER =
            Main.fullParser(new Terminal(System.in, System.out, System.err, Map.of(), null));

    @TempDir
    Path directory;

    private Shell shell;

    @BeforeEach
    void open() {
        shell = new Shell(directory.resolve("data"));
    }

    @Test
    void wrongUsageExitsWithTwoAndSuggests() {
        assertThat(shell.misused("")).contains("Commands:");
        assertThat(shell.misused("queu ls")).contains("Did you mean \"queue\"?");
        assertThat(shell.misused("group paws orders")).contains("Did you mean \"pause\"?", "sluice group --help");
        assertThat(shell.misused("group edit orders --max-atempts 3")).contains("Did you mean \"--max-attempts\"?");
        assertThat(shell.misused("queue info")).contains("QUEUE");
        assertThat(shell.misused("lag --interval soon")).contains("is not a duration");
        assertThat(shell.misused("pub a/+ x")).contains("wildcard");
        assertThat(shell.misused("pub a \uFFFD\uFFFD")).contains("LC_ALL");
    }

    @Test
    void everyCommandHasExamplesOfItsOwnAndTheyParse() {
        Deque<CommandLine> commands = new ArrayDeque<>(PARSER.getSubcommands().values());
        commands.removeIf(command -> command.getCommandName().matches("help|completion"));
        for (CommandLine command = commands.poll(); command != null; command = commands.poll()) {
            commands.addAll(command.getSubcommands().values());
            String name = command.getCommandSpec().qualifiedName();
            assertThat(command.getUsageMessage()).containsPattern("(?s)Examples:.*" + name);
            for (String example : command.getCommandSpec().usageMessage().footer()) {
                String words = example.replaceFirst("(.*&&)? *sluice ", "")
                        .replaceFirst(" < .*", "")
                        .replaceAll("'[^']*'", "quoted");
                assertThat(PARSER.parseArgs(words.split(" ", -1)).hasSubcommand())
                        .isTrue();
            }
        }
    }

    private static boolean parses(String command) {
        String[] words = Pattern.compile("(\\\\'|'[^']*'|[^ '])+")
                .matcher(command)
                .results()
                .skip(1)
                .map(word -> word.group().replace("'", ""))
                .toArray(String[]::new);
        return PARSER.parseArgs(words).hasSubcommand();
    }

    @Test
    void everyCommandInTheRunbookParses() throws IOException {
        assertThat(Pattern.compile("(?m)(?:`|^[$ ]*)(sluice [^`\\n]+?)(?:`| +# |$)")
                        .matcher(Files.readString(Path.of("docs/runbook.md")))
                        .results()
                        .map(found -> found.group(1)))
                .hasSizeGreaterThan(40)
                .allMatch(OfflineCommandsTest::parses);
    }

    @Test
    void everyExampleInTheManualParses() throws IOException {
        StringBuilder manual = new StringBuilder();
        try (Stream<Path> pages = Files.list(Path.of("docs"))) {
            for (Path page : pages.filter(Files::isRegularFile).toList()) {
                manual.append(Files.readString(page).replaceAll(" \\\\\n +", " "));
            }
        }
        assertThat(Pattern.compile("(?m)^(sluice .+?)(?: +[#<>] |$)")
                        .matcher(manual)
                        .results()
                        .map(found -> found.group(1)))
                .hasSizeGreaterThan(70)
                .allMatch(OfflineCommandsTest::parses);
    }

    @Test
    void everyCommandThatTheDoctorPrintsParses() {
        assertThat(EveryFinding.commands()).hasSizeGreaterThan(20).allMatch(OfflineCommandsTest::parses);
    }

    @Test
    void helpVersionAndCompletionNeedNoServer() {
        assertThat(shell.ok("help group")).contains("replay");
        assertThat(shell.ok("queue create --help")).contains("--retention");
        assertThat(shell.ok("--version")).startsWith("sluice ");
        assertThat(shell.ok("completion")).contains("complete -F", "redrive", "--max-attempts", "slow-gateway");
    }

    @Test
    void checkConfigReadsTheNamedFilesAndWritesNothing() throws IOException {
        Path file =
                Files.writeString(directory.resolve("a.conf"), "queues.a { topic_filter = a, is_lastvalue = true }\n");
        assertThat(shell.ok("check-config " + file)).contains("is valid, and declares 1 queue.");

        Files.writeString(file, "queues.a.groups.late.start.group = gone\n", StandardOpenOption.APPEND);
        assertThat(shell.fails("check-config " + file)).contains("a.conf:2: ", "no group \"gone\" to start from");

        Files.writeString(file, "api_key.bootstrap_file = keys.txt\n");
        assertThat(shell.fails("check-config --config " + file)).contains("a.conf:1: api_key.bootstrap_file");

        for (String owner : List.of("http", "listeners.wss.default")) {
            Files.writeString(file, owner + ".ssl_options { certfile = a.conf, keyfile = a.conf }\n");
            assertThat(shell.fails("check-config " + file)).contains(owner + ".ssl_options", "as PEM");
        }

        Files.writeString(file, "listeners.tcp.default.bind = \"0.0.0.0:1883\"\n");
        assertThat(shell.fails("check-config " + file)).contains("sluice user add");
        assertThat(directory.resolve("data")).doesNotExist();
    }

    @Test
    void usersAreGeneratedAndImported() throws IOException {
        assertThat(shell.ok("user add pump --generate")).matches("[0-9a-f]{32}\n");
        Path csv = Files.writeString(directory.resolve("names.csv"), "user_id\npump\n\"a,b\"\n");
        assertThat(shell.ok("user import " + csv + " --generate"))
                .matches("user_id,password\npump,[0-9a-f]{32}\n\"a,b\",[0-9a-f]{32}\n");
        Files.writeString(csv, "user_id,password_hash,salt\nold,1e3252d09a5974f8e752a9a39e271394,NaCl\n");
        shell.ok("user import " + csv + " --algorithm md5 --salt-position suffix");
        assertThat(shell.ok("user ls")).isEqualTo("a,b\nold\npump\n");
        assertThat(Files.readString(directory.resolve("data/users.txt"))).contains("old:md5-suffix$4e61436c$1e32");
    }

    @Test
    void aPasswordIsReadFromInputOrAskedTwice() throws IOException {
        assertThat(shell.fails("user add pump")).contains("no password");
        assertThat(shell.reading("hunter2\r\n").ok("user add 水泵")).contains("Added", "sluice reload");
        assertThat(shell.typing("hunter2", "hunter3").fails("user add worker")).contains("differ");
        shell.typing("hunter2", "hunter2").ok("user add worker");

        assertThat(shell.ok("user ls")).isEqualTo("worker\n水泵\n");
        assertThat(Files.readString(directory.resolve("data/users.txt"))).doesNotContain("hunter2");
        assertThat(shell.fails("user rm wroker")).contains("Did you mean \"worker\"?");
        shell.ok("user rm worker");
        assertThat(shell.ok("user ls")).isEqualTo("水泵\n");
    }
}
