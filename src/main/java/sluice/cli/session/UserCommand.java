package sluice.cli.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.auth.HashAlgorithm;
import sluice.auth.User;
import sluice.auth.UserImport;
import sluice.auth.UsersFile;
import sluice.cli.connect.Home;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Terminal;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Text;

@Command(
        name = "user",
        description = "Edit the file of MQTT users. No server needs to run.",
        footer = "  sluice user add pump-17")
public final class UserCommand {
    private static final String APPLY = " A running server needs: sluice reload";
    private static final int MAX_INPUT_BYTES = 8192;
    private static final int MANY_SLOW_HASHES = 500;

    private final Terminal terminal;

    UserCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Command(
            description = "Add a user, or change a password. It is asked for, or read from standard input.",
            footer = {
                "  sluice user add pump-17 --generate",
                "  sluice user add worker --config sluice.conf < password.txt"
            })
    void add(
            @Parameters(paramLabel = "NAME", description = "The MQTT user name.") String name,
            @Option(names = "--password-stdin", description = "Read standard input even on a terminal.")
                    boolean fromInput,
            @Option(
                            names = "--generate",
                            description =
                                    "Make a long random password and print it. Checking it costs the server almost nothing.")
                    boolean generate,
            @Mixin Home home)
            throws IOException {
        Path file = home.usersFile();
        boolean existed = UsersFile.names(file).contains(name);
        String done = (existed
                        ? "Changed the password of " + Text.quote(name) + " in "
                        : "Added " + Text.quote(name) + " to ")
                + file + "." + APPLY;
        if (generate && fromInput) {
            throw new CommandFailure("Give --generate or --password-stdin, not both.");
        }
        if (generate) {
            terminal.say(UsersFile.addGenerated(file, name));
            terminal.note(done);
            return;
        }
        Terminal.Keyboard keyboard = terminal.keyboard();
        String password = keyboard == null || fromInput ? firstLine(terminal) : askTwice(keyboard);
        UsersFile.add(file, name, password.toCharArray());
        terminal.say(done);
    }

    /** The fields of EMQX's {@code password_hash_algorithm}. */
    static final class HashFlags {
        @Option(
                names = "--algorithm",
                paramLabel = "NAME",
                description = "Of the column password_hash: plain, md5, sha, sha256, sha512, bcrypt or pbkdf2.")
        @Nullable
        String name;

        @Option(
                names = "--salt-position",
                paramLabel = "WHERE",
                description = "prefix (the default), suffix or disable.")
        @Nullable
        String saltPosition;

        @Option(names = "--mac-fun", paramLabel = "NAME", description = "For pbkdf2: its function, such as sha256.")
        @Nullable
        String function;

        @Option(names = "--iterations", paramLabel = "N", description = "For pbkdf2; 4096 unless given.")
        @Nullable
        String iterations;

        @Option(names = "--dk-length", paramLabel = "BYTES", description = "For pbkdf2: the length of its key.")
        @Nullable
        String keyBytes;

        @Nullable
        HashAlgorithm algorithm() {
            ObjectNode given = Json.object()
                    .put("name", name)
                    .put("salt_position", saltPosition)
                    .put("mac_fun", function)
                    .put("iterations", iterations)
                    .put("dk_length", keyBytes);
            return name == null
                    ? null
                    : HashAlgorithm.parse(new Fields(given.removeNulls(), "password_hash_algorithm"));
        }
    }

    @Command(
            name = "import",
            description =
                    "Add or replace the users of a CSV file, or of a Mosquitto password file: all of them, or none.",
            footer = {
                "  sluice user import emqx-users.csv --algorithm sha256 --salt-position suffix",
                "  sluice user import names.csv --generate"
            })
    void importFile(
            @Parameters(
                            paramLabel = "FILE",
                            description =
                                    "Its columns are user_id, password or password_hash and salt, and is_superuser.")
                    Path source,
            @Option(
                            names = "--generate",
                            description = "The file has only names. Make their passwords, and print them as CSV.")
                    boolean generate,
            @Option(
                            names = "--fast-hash",
                            description =
                                    "The file's passwords are random, with 20 characters or more, so they need no slow hash.")
                    boolean fastHash,
            @Mixin HashFlags hashes,
            @Mixin Home home) {
        Path file = home.usersFile();
        UserImport.Passwords given = fastHash ? UserImport.Passwords.RANDOM : UserImport.Passwords.CHOSEN;
        UserImport found =
                UserImport.read(source, hashes.algorithm(), generate ? UserImport.Passwords.GENERATE : given);
        if (found.slowHashes() > MANY_SLOW_HASHES) {
            terminal.note(
                    "Working out " + found.slowHashes()
                            + " slow hashes, at some 30 a second on each core. The server pays the same after each restart. If the passwords are long and random, stop and use --fast-hash.");
        }
        Map<String, User> users = found.users();
        int replaced = UsersFile.putAll(file, users);
        found.generatedCsv().forEach(terminal::say);
        terminal.note("Added " + (users.size() - replaced) + " and replaced " + replaced + " in " + file + "." + APPLY);
    }

    @Command(aliases = "delete", description = "Remove a user.", footer = "  sluice user rm pump-17")
    void rm(
            @Parameters(paramLabel = "NAME", description = "The MQTT user name.") String name,
            @Option(
                            names = {"-f", "--force"},
                            description = "Has no effect: this does not ask.")
                    boolean unusedForce,
            @Mixin Home home) {
        Path file = home.usersFile();
        if (!UsersFile.remove(file, name)) {
            throw new CommandFailure("There is no user " + Text.quote(name) + " in " + file + "."
                    + Text.didYouMean(name, UsersFile.names(file)));
        }
        terminal.say("Removed " + Text.quote(name) + " from " + file + "." + APPLY);
    }

    @Command(aliases = "list", description = "List the users, one a line.", footer = "  sluice user ls")
    void ls(@Mixin Home home) {
        Path file = home.usersFile();
        List<String> names = UsersFile.names(file);
        names.forEach(terminal::say);
        if (names.isEmpty()) {
            terminal.note("There are no users in " + file + ". Add one with: sluice user add NAME");
        }
    }

    private static String firstLine(Terminal terminal) throws IOException {
        String input = new String(terminal.in().readNBytes(MAX_INPUT_BYTES), UTF_8).replaceFirst("^\uFEFF", "");
        if (input.indexOf('\uFFFD') >= 0) {
            throw new CommandFailure("The password on standard input is not UTF-8 text.");
        }
        return input.lines()
                .findFirst()
                .orElseThrow(
                        () -> new CommandFailure("There is no terminal to ask on, and no password on standard input."));
    }

    private static String askTwice(Terminal.Keyboard keyboard) {
        String password = keyboard.ask("Password: ", true);
        if (password == null || !password.equals(keyboard.ask("Again: ", true))) {
            throw new CommandFailure("The two passwords differ. Nothing was changed.");
        }
        return password;
    }
}
