package sluice.mqtt;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import sluice.auth.Authenticator;
import sluice.auth.TlsOptions;
import sluice.mqtt.connection.Limits;
import sluice.setting.Fields;

/** The {@code listeners} and {@code mqtt} blocks. */
public record MqttSettings(List<ListenerSettings> listeners, Limits limits) {
    private static final String DEFAULT_LISTENER = "default";
    private static final int SPARE_SOCKETS = 1024;

    /** More than the limit on connections, so that a client can be told why it is refused. */
    public int maxSockets() {
        return limits.maxConnections() + SPARE_SOCKETS;
    }

    /** @throws Refusal if a listener faces the network and nobody has said who may use it */
    public void checkListeners(Authenticator authenticator) {
        for (ListenerSettings listener : listeners) {
            TlsOptions tls = listener.tls();
            if (tls == null || !tls.verifyPeer() || !limits.naming().certificateIsUsername()) {
                authenticator.checkListener(listener.id(), listener.isLoopback());
            }
        }
    }

    /** @param baseDir what the paths of certificates start from */
    public static MqttSettings parse(Fields listeners, Fields mqtt, Path baseDir) {
        List<ListenerSettings> enabled = new ArrayList<>();
        for (ListenerSettings.Type type : ListenerSettings.Type.values()) {
            Fields ofType = listeners.object(Fields.word(type));
            Set<String> names = new TreeSet<>(ofType.names());
            if (type == ListenerSettings.Type.TCP) {
                names.add(DEFAULT_LISTENER);
            }
            for (String name : names) {
                ListenerSettings listener = ListenerSettings.parse(type, name, ofType.object(name), baseDir);
                if (listener != null) {
                    enabled.add(listener);
                }
            }
        }
        listeners.finish();
        return new MqttSettings(List.copyOf(enabled), Limits.parse(mqtt));
    }
}
