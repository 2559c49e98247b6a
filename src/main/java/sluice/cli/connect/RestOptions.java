package sluice.cli.connect;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Terminal;
import sluice.config.LocalServer;

/** The options of every command that calls the REST API: which server, which key, and how to show the reply. */
public final class RestOptions {
    private static final String DEFAULT_URL = "http://127.0.0.1:18083";
    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost|127(\\.\\d+){3}|\\[::1]");

    private final Terminal terminal;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(names = "--json", order = 80, description = "Print the result as JSON, for scripts.")
    private boolean json;

    @Option(
            names = "--url",
            paramLabel = "URL",
            order = 81,
            description =
                    "The server (default: SLUICE_URL, else the one on the data directory). The key is SLUICE_API_KEY=key:secret, else that server's.")
    private @Nullable String url;

    @Mixin
    private Trust trust;

    @Mixin
    private Home home;

    RestOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    public Terminal terminal() {
        return terminal;
    }

    public ParameterException wrongUsage(String problem) {
        return new ParameterException(command.commandLine(), problem);
    }

    public Rest rest() {
        String given = url != null ? url : terminal.variable("SLUICE_URL");
        URI server = parse(given != null ? given : localUrl());
        return new Rest(server, () -> apiKey(server), trust.sockets(), terminal::note);
    }

    /** For a server that this process has started. */
    public static Rest restOf(LocalServer local) {
        return new Rest(URI.create(local.url()), () -> strongestKey(local.apiKeyFile()), null, warning -> {});
    }

    /** Whether an option, and not the environment or a default, says which server is meant. */
    public boolean namesServer() {
        return url != null || home.isGiven();
    }

    /** Null unless {@code --data} or {@code --config} names it. */
    public @Nullable LocalServer namedLocalServer() {
        return url == null && home.isGiven() ? home.chosenServer() : null;
    }

    private String localUrl() {
        LocalServer local = home.chosenServer();
        if (local != null) {
            return local.url();
        }
        List<LocalServer> demos = demos();
        return demos.size() == 1 ? demos.get(0).url() : DEFAULT_URL;
    }

    /** A demo is looked for only by a command that would otherwise fail for want of a key. */
    private List<LocalServer> demos() {
        return home.isDefault() && terminal.variable("SLUICE_API_KEY") == null ? DemoDirectory.running() : List.of();
    }

    public void show(Rest.Reply reply, Runnable forPeople) {
        if (!json) {
            forPeople.run();
        } else if (!reply.body().isEmpty()) {
            terminal.out().println(reply.body().stripTrailing());
        }
    }

    public void show(Rest.Reply reply, String sentence) {
        show(reply, () -> terminal.say(sentence));
    }

    /** As JSON, each page is one line. */
    public void show(List<Rest.Reply> pages, Consumer<List<JsonNode>> forPeople) {
        if (json) {
            pages.forEach(page -> show(page, ""));
        } else {
            forPeople.accept(
                    pages.stream().flatMap(page -> page.rows().stream()).toList());
        }
    }

    private URI parse(String written) {
        String bare = written.strip().replaceFirst("(/api/v5)?/*$", "");
        String problem = "The server's URL must look like " + DEFAULT_URL + ", with the key in SLUICE_API_KEY.";
        try {
            URI server = new URI(bare.contains("://") ? bare : "http://" + bare);
            if (!server.getScheme().matches("(?i)https?")
                    || server.getHost() == null
                    || server.getPort() > 65_535
                    || server.getUserInfo() != null
                    || server.getQuery() != null
                    || server.getFragment() != null) {
                throw wrongUsage(problem);
            }
            return server;
        } catch (URISyntaxException e) {
            throw wrongUsage(problem);
        }
    }

    /** The local server's key is never sent to another machine. */
    private String apiKey(URI server) {
        String given = terminal.variable("SLUICE_API_KEY");
        if (given != null) {
            return keyAndSecret(given, "SLUICE_API_KEY");
        }
        LocalServer local = home.server();
        if (local == null) {
            local = demos().stream()
                    .filter(demo -> URI.create(demo.url()).getPort() == server.getPort())
                    .findFirst()
                    .orElse(null);
        }
        if (local == null) {
            throw new CommandFailure(
                    "No API key for " + server + ": no server has run on " + home.dataDir()
                            + ". Start one with sluice serve, name its directory with --data, or set SLUICE_API_KEY=key:secret.");
        }
        if (!LOOPBACK.matcher(server.getHost()).matches() && !server.toString().equals(local.url())) {
            throw new CommandFailure("No API key for " + server + ". Set SLUICE_API_KEY=key:secret.");
        }
        return strongestKey(local.apiKeyFile());
    }

    private static String strongestKey(Path file) {
        List<String> strongestFirst =
                List.of("[^:]+:[^:]+|(?i).*:administrator", "(?i).*:(administrator|viewer)(:.*)?", ".*");
        try {
            List<String> keys = Files.readString(file)
                    .replace("\uFEFF", "")
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .toList();
            String key = strongestFirst.stream()
                    .flatMap(kind -> keys.stream().filter(line -> line.matches(kind)))
                    .findFirst()
                    .orElse("");
            return keyAndSecret(key, file.toString());
        } catch (IOException e) {
            throw new CommandFailure("Cannot read the API key in " + file
                    + ". Run as the server's user, or set SLUICE_API_KEY=key:secret.");
        }
    }

    private static String keyAndSecret(String line, String place) {
        String[] parts = line.split(":", -1);
        if (parts.length < 2) {
            throw new CommandFailure(place + " must hold key:secret.");
        }
        return parts[0].strip() + ":" + parts[1].strip();
    }
}
