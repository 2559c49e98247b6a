package sluice.server;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import sluice.auth.Backend;
import sluice.auth.BackendSettings;
import sluice.config.Settings;
import sluice.sink.Sinks;
import sluice.source.UpstreamCheck;
import sluice.source.UpstreamSettings;

/**
 * What came of trying one authenticator, source or sink.
 *
 * @param key where the config file declares it
 * @param detail what was found, or what is wrong
 */
public record ConnectionCheck(String key, String target, boolean ok, String detail) {
    /** Takes no message and writes nothing, so a server may be running on the same settings. */
    public static List<ConnectionCheck> ofAll(Settings settings) {
        Stream<ConnectionCheck> sources =
                settings.sources().upstreams().stream().map(ConnectionCheck::of);
        Stream<ConnectionCheck> sinks = Sinks.check(settings.sinks()).stream()
                .map(sink -> new ConnectionCheck("sinks." + sink.name(), sink.target(), sink.ok(), sink.detail()));
        return Stream.of(settings.auth().backends().stream().map(ConnectionCheck::of), sources, sinks)
                .flatMap(checks -> checks)
                .toList();
    }

    private static ConnectionCheck of(BackendSettings settings) {
        try (Backend backend = settings.opener().get()) {
            return new ConnectionCheck(settings.key(), settings.target(), true, backend.check());
        } catch (IOException e) {
            return new ConnectionCheck(settings.key(), settings.target(), false, String.valueOf(e.getMessage()));
        }
    }

    private static ConnectionCheck of(UpstreamSettings upstream) {
        String problem = UpstreamCheck.problemWith(upstream);
        return new ConnectionCheck(
                "sources.mqtt." + upstream.name(),
                upstream.server().toString(),
                problem == null,
                Objects.requireNonNullElse(problem, "the broker accepts the login"));
    }
}
