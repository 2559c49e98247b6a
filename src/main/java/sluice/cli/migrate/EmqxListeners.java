package sluice.cli.migrate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import sluice.setting.Json;

/** Converts EMQX's listeners. Of the four that it has by default, only the plain one is assumed. */
final class EmqxListeners {
    private static final Map<String, Integer> PORTS = Map.of("tcp", 1883, "ssl", 8883, "ws", 8083, "wss", 8084);

    private final Conversion out;
    private final UnaryOperator<String> paths;
    private long maxConnections;

    EmqxListeners(Conversion out, UnaryOperator<String> paths) {
        this.out = out;
        this.paths = paths;
    }

    void convert(EmqxBlock listeners) {
        String place = listeners.place("");
        if (!listeners.json().path("tcp").has("default")) {
            out.require(place, "0.0.0.0:1883", "listeners", "tcp", "default", "bind");
            maxConnections = Long.MIN_VALUE;
        }
        for (String type : listeners.keys()) {
            if (PORTS.containsKey(type)) {
                EmqxBlock named = listeners.block(type);
                named.keys().forEach(name -> listener(type, name, named.block(name)));
            }
        }
        listeners.noteTheRest(out);
        if (maxConnections > 0) {
            out.carry(place, maxConnections, "mqtt", "max_connections");
        }
    }

    private void listener(String type, String name, EmqxBlock listener) {
        String place = listener.place("bind");
        boolean secure = type.equals("ssl") || type.equals("wss");
        boolean enabled = listener.json().isObject() && listener.isEnabled();
        if (!enabled || (secure && !listener.json().path("ssl_options").has("certfile"))) {
            out.require(place, false, "listeners", type, name, "enable");
            if (enabled) {
                out.note(place, listener.path + " is turned off, since it has only EMQX's sample certificate.");
            }
            return;
        }
        String bind = listener.take("bind").asText(String.valueOf(PORTS.get(type)));
        out.require(place, bind.replaceFirst("^:?(\\d+)$", "0.0.0.0:$1"), "listeners", type, name, "bind");
        listener.refuse(out, "\\[\"allow all\"]|\"default\"", "access_rules", "mountpoint", "authentication", "zone");
        if (listener.has("proxy_protocol")) {
            out.require(
                    listener.place("proxy_protocol"),
                    listener.take("proxy_protocol"),
                    "listeners",
                    type,
                    name,
                    "proxy_protocol");
        }
        listener.carry(out, List.of("listeners", type, name), "messages_rate", "bytes_rate", "max_conn_rate");
        String limitPlace = listener.place("max_connections");
        long limit = listener.take("max_connections").asLong();
        maxConnections = limit == 0 || maxConnections < 0 ? Long.MIN_VALUE : maxConnections + limit;
        if (limit > 0) {
            out.note(limitPlace, "Sluice limits the connections of all listeners together, with mqtt.max_connections.");
        }
        if (secure) {
            tls(type, name, listener.block("ssl_options"));
        }
        if (type.startsWith("ws")) {
            websocket(type, name, listener.block("websocket"));
        }
        listener.noteTheRest(out);
    }

    private void tls(String type, String name, EmqxBlock tls) {
        String place = tls.place("certfile");
        ObjectNode options = Json.object();
        boolean verify = tls.take("verify").asText().equals("verify_peer");
        for (String key : List.of("certfile", "keyfile", "cacertfile")) {
            JsonNode file = tls.take(key);
            if (!file.isMissingNode() && (verify || !key.equals("cacertfile"))) {
                options.put(key, paths.apply(file.asText()));
            }
        }
        boolean needsCertificate = tls.take("fail_if_no_peer_cert").asBoolean(false);
        if (verify) {
            options.put("verify", "verify_peer").put("fail_if_no_peer_cert", needsCertificate);
            tls.refuse(out, "false|10", "enable_crl_check", "partial_chain", "verify_peer_ext_key_usage", "depth");
        }
        if (tls.has("password")) {
            options.set("password", tls.take("password"));
        }
        if (tls.has("versions")) {
            options.putArray("versions")
                    .addAll(tls.take("versions")
                            .valueStream()
                            .filter(each -> each.asText().matches("tlsv1\\.[23]"))
                            .toList());
        }
        out.require(place, options, "listeners", type, name, "ssl_options");
        tls.noteTheRest(out);
    }

    private void websocket(String type, String name, EmqxBlock websocket) {
        websocket.carry(out, List.of("listeners", type, name, "websocket"), "mqtt_path");
        String place = websocket.place("check_origins");
        if (websocket.take("check_origin_enable").asBoolean()) {
            websocket.refuse(out, "true", "allow_origin_absence");
            String origins = websocket.take("check_origins").asText("http://localhost:18083");
            out.require(
                    place,
                    List.of(origins.strip().split("\\s*,\\s*")),
                    "listeners",
                    type,
                    name,
                    "websocket",
                    "check_origins");
            out.note(place, "Sluice also accepts pages from localhost and from the listener's own host.");
        }
        websocket.noteTheRest(out);
    }
}
