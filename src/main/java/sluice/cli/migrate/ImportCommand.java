package sluice.cli.migrate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.auth.UsersFile;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Terminal;
import sluice.insight.finding.Commands;

@Command(
        name = "import",
        description = "Write a Sluice config from that of EMQX or Mosquitto, and list what was not carried over.",
        footer = {
            "  sluice import emqx emqx.conf cluster.hocon acl.conf users.csv",
            "  sluice import mosquitto mosquitto.conf"
        })
public final class ImportCommand {
    private static final String CONFIG = "sluice.conf";
    private static final String USERS = "users.txt";

    private final Terminal terminal;

    ImportCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    static final class Output {
        @Option(
                names = "--output",
                paramLabel = "DIR",
                description = "Where to write " + CONFIG + " and " + USERS + " (default: here).")
        Path directory = Path.of("");
    }

    @Command(
            description = "Convert the files of EMQX 5 or 6.",
            footer = "  sluice import emqx emqx.conf cluster.hocon acl.conf users.csv queues.json")
    void emqx(
            @Parameters(
                            arity = "1..*",
                            paramLabel = "FILE",
                            description =
                                    "Its HOCON files, acl.conf, a CSV of users, and the reply of GET /api/v5/queues.")
                    List<Path> files,
            @Mixin Output output)
            throws IOException {
        write(EmqxImport.convert(files), output.directory);
    }

    @Command(
            description = "Convert the config of Mosquitto 2, with its password and ACL files.",
            footer = "  sluice import mosquitto /etc/mosquitto/mosquitto.conf --output /etc/sluice")
    void mosquitto(
            @Parameters(paramLabel = "FILE", description = "Its mosquitto.conf.") Path file, @Mixin Output output)
            throws IOException {
        write(MosquittoImport.convert(file), output.directory);
    }

    private void write(Conversion conversion, Path directory) throws IOException {
        if (!conversion.users.isEmpty()) {
            conversion.require(USERS, USERS, "auth", "users_file");
        }
        String text = conversion.finish();
        conversion.notes.forEach(terminal::note);
        conversion.errors.forEach(terminal::error);
        if (!conversion.errors.isEmpty()) {
            throw new CommandFailure(
                    "Nothing was written. Change those lines in a copy of the files, and import that.");
        }
        Path config = directory.resolve(CONFIG);
        for (Path file : conversion.users.isEmpty() ? List.of(config) : List.of(config, directory.resolve(USERS))) {
            if (Files.exists(file)) {
                throw new CommandFailure(file + " exists. Remove it, or name another --output.");
            }
        }
        Files.createDirectories(directory.toAbsolutePath());
        if (!conversion.users.isEmpty()) {
            UsersFile.putAll(directory.resolve(USERS), conversion.users);
        }
        // It may hold the passwords of databases and keys.
        Files.writeString(
                Files.createFile(
                        config, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
                text);
        terminal.say("Wrote " + config + " with " + Format.count(conversion.rules.size(), "access rule") + " and "
                + Format.count(conversion.users.size(), "user") + ". Check it with: sluice check-config "
                + Commands.word(config.toString()));
    }
}
