package sluice.cli.migrate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.auth.UserImport;
import sluice.setting.Json;
import sluice.setting.Text;

/** Converts a {@code mosquitto.conf} of version 2, with the files that it includes and its password and ACL files. */
final class MosquittoImport {
    private static final int MAX_INCLUDE_DEPTH = 1;

    private static final Map<String, String> LIMITS = Map.of(
            "max_packet_size",
            "max_packet_size",
            "max_queued_messages",
            "max_mqueue_len",
            "max_inflight_messages",
            "max_inflight",
            "global_max_connections",
            "max_connections");

    /** These restrict who may connect, or where to. */
    private static final Pattern GUARDS = Pattern.compile(
            "(auth_|global_)?plugin(_load|_use)?|psk_(hint|file)|crlfile|mount_point|clientid_prefixes|bind_interface"
                    + "|use_subject_as_username|listener_allow_anonymous|socket_domain|websockets_origin|accept_protocol_versions|enable_proxy_protocol|proxy_protocol_v2_require_tls");

    private static final Pattern OF_LISTENER = Pattern.compile(
            "port|bind_address|protocol|cafile|certfile|keyfile|require_certificate|tls_version|use_identity_as_username|use_username_as_clientid");

    private record Option(String place, String value) {}

    private final Conversion out = new Conversion();
    private final Map<String, Option> global = new HashMap<>();

    /** The first is Mosquitto's default listener, which options before any {@code listener} line belong to. */
    private final List<Map<String, Option>> listeners = new ArrayList<>(List.of(new HashMap<>()));

    private final Path file;

    private MosquittoImport(Path file) {
        this.file = file;
    }

    static Conversion convert(Path file) throws IOException {
        MosquittoImport importer = new MosquittoImport(file);
        importer.read(file, 0);
        importer.listeners.removeIf(Map::isEmpty);
        importer.listeners();
        importer.access();
        return importer.out;
    }

    private void read(Path from, int depth) throws IOException {
        List<String> lines = Conversion.lines(from);
        for (int i = 0; i < lines.size(); i++) {
            String[] words = lines.get(i).strip().split("\\s+", 2);
            String value = words.length == 2 ? words[1] : "";
            // Only a path runs to the end of its line. A comment may follow anything else.
            Option option = new Option(
                    from + ":" + (i + 1), words[0].matches(".*(file|dir)") ? value : value.replaceFirst("\\s+#.*", ""));
            if (words[0].equals("include_dir") && depth < MAX_INCLUDE_DEPTH) {
                try (Stream<Path> files = Files.list(file.resolveSibling(option.value))) {
                    for (Path included : files.filter(each -> each.toString().endsWith(".conf"))
                            .sorted()
                            .toList()) {
                        read(included, depth + 1);
                    }
                }
            } else if (!words[0].isEmpty() && !words[0].startsWith("#")) {
                option(words[0], option);
            }
        }
    }

    private void option(String name, Option option) {
        if (name.equals("listener")) {
            String[] words = option.value.split("\\s+", 2);
            listeners.add(new HashMap<>(Map.of(
                    "port",
                    new Option(option.place, words[0]),
                    "bind_address",
                    new Option(option.place, words.length == 2 ? words[1] : "0.0.0.0"))));
        } else if (OF_LISTENER.matcher(name).matches()) {
            listeners.get(listeners.size() - 1).put(name, option);
        } else if (name.matches("allow_anonymous|password_file|acl_file|per_listener_settings")) {
            global.put(name, option);
        } else if (LIMITS.containsKey(name)) {
            out.carry(option.place, option.value, "mqtt", LIMITS.get(name));
        } else if (name.equals("persistent_client_expiration") && option.value.matches("\\d+[hdw]")) {
            out.carry(option.place, option.value, "mqtt", "session_expiry_interval");
        } else if (GUARDS.matcher(name).matches()
                && (!option.value.equals("false") || name.equals("listener_allow_anonymous"))) {
            out.refuse(option.place, name);
        } else {
            out.note(option.place, Text.cut(name, 60) + " is not carried over.");
        }
    }

    private static String value(Map<String, Option> options, String name, String fallback) {
        Option option = options.get(name);
        return option == null ? fallback : option.value;
    }

    private static boolean isOn(Map<String, Option> options, String name) {
        return value(options, name, "").matches("(true|1)(\\s.*)?");
    }

    private void listeners() {
        if (!listeners.isEmpty()) {
            out.require(file.toString(), false, "listeners", "tcp", "default", "enable");
        }
        listeners.forEach(this::listener);
        forAll(
                "use_identity_as_username",
                listeners.stream()
                        .filter(each -> isOn(each, "require_certificate"))
                        .toList(),
                "cn",
                "peer_cert_as_username");
        forAll("use_username_as_clientid", listeners, true, "use_username_as_clientid");
    }

    /** Sluice has one setting where Mosquitto has one for each listener. */
    private void forAll(String name, List<Map<String, Option>> concerned, Object value, String key) {
        concerned.stream().filter(each -> isOn(each, name)).findFirst().ifPresent(first -> {
            String place = requireNonNull(first.get(name)).place;
            if (concerned.stream().allMatch(each -> isOn(each, name))) {
                out.require(place, value, "mqtt", key);
            } else {
                out.refuse(place, name + " on only some listeners");
            }
        });
    }

    private void listener(Map<String, Option> options) {
        String place = options.getOrDefault("port", options.values().iterator().next()).place;
        String port = value(options, "port", "1883");
        String host = value(options, "bind_address", options.containsKey("port") ? "0.0.0.0" : "127.0.0.1");
        if (port.equals("0")) {
            out.note(place, "a listener on a Unix socket is not carried over.");
            return;
        }
        boolean secure = options.containsKey("certfile");
        String type =
                value(options, "protocol", "").equals("websockets") ? (secure ? "wss" : "ws") : secure ? "ssl" : "tcp";
        ObjectNode listener = Json.object().put("bind", (host.contains(":") ? "[" + host + "]" : host) + ":" + port);
        if (secure) {
            ObjectNode tls = listener.putObject("ssl_options")
                    .put("certfile", path(value(options, "certfile", "")))
                    .put("keyfile", path(value(options, "keyfile", "")));
            if (isOn(options, "require_certificate")) {
                tls.put("verify", "verify_peer")
                        .put("cacertfile", options.containsKey("cafile") ? path(value(options, "cafile", "")) : null);
            }
            if (value(options, "tls_version", "").equals("tlsv1.3")) {
                tls.putArray("versions").add("tlsv1.3");
            }
        } else if (isOn(options, "require_certificate")) {
            out.refuse(place, "require_certificate without a certfile");
        }
        out.require(place, listener, "listeners", type, "listener-" + (listeners.indexOf(options) + 1));
    }

    private String path(String written) {
        return file.toAbsolutePath().resolveSibling(written).toString();
    }

    private void access() {
        if (isOn(global, "per_listener_settings") && listeners.size() > 1) {
            out.refuse(
                    requireNonNull(global.get("per_listener_settings")).place,
                    "per_listener_settings with several listeners");
        }
        boolean anonymous = global.containsKey("allow_anonymous")
                ? isOn(global, "allow_anonymous")
                : listeners.isEmpty() && !global.containsKey("password_file");
        out.require(file.toString(), anonymous, "auth", "allow_anonymous");
        if (global.containsKey("password_file")) {
            out.users.putAll(UserImport.read(
                            Path.of(path(value(global, "password_file", ""))), null, UserImport.Passwords.CHOSEN)
                    .users());
        }
        if (global.containsKey("acl_file")) {
            MosquittoAcl.convert(Path.of(path(value(global, "acl_file", ""))), anonymous, out);
        }
    }
}
