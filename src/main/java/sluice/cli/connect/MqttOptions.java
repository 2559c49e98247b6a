package sluice.cli.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.MqttClient;
import com.hivemq.client.mqtt.lifecycle.MqttClientDisconnectedListener;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5ClientBuilder;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5ConnAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5DisconnectException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubRecException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5SubAckException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Terminal;
import sluice.config.LocalServer;
import sluice.setting.Fields;
import sluice.worker.SluiceWorker;

/** The options of the commands that speak MQTT 5, and the connection that they describe. */
public final class MqttOptions {
    private static final Pattern ADDRESS =
            Pattern.compile("(?:(mqtts|ssl)://|(?:mqtt|tcp)://)?(\\[[\\p{XDigit}:]+]|[\\w.-]+)(?::(\\d{1,5}))?");
    private static final String DEFAULT_ADDRESS = "127.0.0.1:1883";

    private final Terminal terminal;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(
            names = "--mqtt",
            paramLabel = "HOST:PORT",
            order = 80,
            description = "The server (default: the one on the data directory). Put mqtts:// in front for TLS.")
    private @Nullable String address;

    @Option(
            names = {"-i", "--client-id"},
            paramLabel = "ID",
            order = 81,
            description = "The client id (default: one is made up).")
    private @Nullable String clientId;

    @Option(
            names = {"-u", "--username"},
            paramLabel = "NAME",
            order = 82,
            description = "Log in as this user.")
    private @Nullable String username;

    @Option(
            names = {"-P", "--password"},
            paramLabel = "TEXT",
            order = 83,
            description = "Other users of this machine can see it; SLUICE_MQTT_PASSWORD is safer.")
    private @Nullable String password;

    @Mixin
    private Trust trust;

    @Mixin
    private Home home;

    MqttOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    public Terminal terminal() {
        return terminal;
    }

    public ParameterException wrongUsage(String problem) {
        return new ParameterException(command.commandLine(), problem);
    }

    /** Points a worker at the server that these options name. */
    public SluiceWorker.Builder apply(SluiceWorker.Builder worker) {
        worker.server(address());
        Optional.ofNullable(trust.sockets()).ifPresent(worker::tls);
        Optional.ofNullable(clientId).ifPresent(worker::clientId);
        return username == null ? worker : worker.login(username, secret());
    }

    private String secret() {
        return password != null ? password : terminal.environment().getOrDefault("SLUICE_MQTT_PASSWORD", "");
    }

    public Mqtt5AsyncClient connect(int receiveMaximum, MqttClientDisconnectedListener onLoss) {
        String written = address();
        Matcher parts = ADDRESS.matcher(written);
        if (!parts.matches() || (parts.group(3) != null && Integer.parseInt(parts.group(3)) > 65_535)) {
            throw wrongUsage("--mqtt must be a host and a port, such as " + DEFAULT_ADDRESS + ".");
        }
        TrustManagerFactory trusted = trust.managers();
        boolean tls = parts.group(1) != null || trusted != null;
        Mqtt5ClientBuilder builder = MqttClient.builder()
                .useMqttVersion5()
                .serverHost(parts.group(2))
                .serverPort(parts.group(3) != null ? Integer.parseInt(parts.group(3)) : tls ? 8883 : 1883)
                .addDisconnectedListener(onLoss);
        if (clientId != null) {
            builder = builder.identifier(clientId);
        }
        if (tls) {
            builder = builder.sslConfig().trustManagerFactory(trusted).applySslConfig();
        }
        if (username != null) {

            builder = builder.simpleAuth()
                    .username(username)
                    .password(secret().getBytes(UTF_8))
                    .applySimpleAuth();
        }
        Mqtt5AsyncClient client = builder.buildAsync();
        await(
                "Cannot connect to " + written,
                client.connectWith()
                        .restrictions()
                        .receiveMaximum(receiveMaximum)
                        .applyRestrictions()
                        .send());
        return client;
    }

    private String address() {
        LocalServer local = address == null ? home.chosenServer() : null;
        if (local != null && local.mqtt().isEmpty()) {
            throw new CommandFailure(
                    "The server on " + home.dataDir() + " has no plain TCP listener. Name another with --mqtt.");
        }
        return local != null ? local.mqtt() : Objects.requireNonNullElse(address, DEFAULT_ADDRESS);
    }

    public static void disconnect(Mqtt5AsyncClient client) {
        client.disconnect().exceptionally(alreadyGone -> null).join();
    }

    public static void await(String failed, CompletableFuture<?> step) {
        try {
            step.join();
        } catch (CompletionException e) {
            throw failure(failed, e);
        }
    }

    public static CommandFailure failure(String failed, Throwable error) {
        Throwable root = error;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return new CommandFailure(failed + ": " + cause(root).replaceFirst("\\.?$", "."));
    }

    private static String cause(Throwable error) {
        if (error instanceof Mqtt5ConnAckException refused) {
            return reason(
                    refused.getMqttMessage().getReasonCode(),
                    refused.getMqttMessage().getReasonString());
        } else if (error instanceof Mqtt5PubAckException refused) {
            return reason(
                    refused.getMqttMessage().getReasonCode(),
                    refused.getMqttMessage().getReasonString());
        } else if (error instanceof Mqtt5PubRecException refused) {
            return reason(
                    refused.getMqttMessage().getReasonCode(),
                    refused.getMqttMessage().getReasonString());
        } else if (error instanceof Mqtt5SubAckException refused) {
            return reason(
                    refused.getMqttMessage().getReasonCodes().get(0),
                    refused.getMqttMessage().getReasonString());
        } else if (error instanceof Mqtt5DisconnectException ended) {
            return reason(
                    ended.getMqttMessage().getReasonCode(),
                    ended.getMqttMessage().getReasonString());
        }
        // Netty puts the system call and its error number before the words.
        return Objects.requireNonNullElse(error.getMessage(), error.getClass().getSimpleName())
                .replaceFirst("^\\w+\\(\\.\\.\\) failed[^:]*: ", "");
    }

    private static String reason(Enum<?> code, Optional<?> sentence) {
        return Fields.word(code).replace('_', ' ')
                + sentence.map(text -> ". " + text).orElse("");
    }
}
