package sluice.cli.migrate;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigResolveOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import sluice.auth.HashAlgorithm;
import sluice.auth.UserImport;
import sluice.config.ConfigTree;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Text;

/** Converts the files of EMQX 5 or 6: its HOCON, {@code acl.conf}, a CSV of users, and the JSON of its list of queues. */
final class EmqxImport {
    /** EMQX's own order of precedence, the weakest first. Files of other names are stronger, in the order given. */
    private static final List<String> WEAKER = List.of("base.hocon", "cluster.hocon");

    private static final Pattern ACL = Pattern.compile("(?s)(?:\\s++|%[^\\n]*+)*+\\{\\s*(?:allow|deny)\\s*,.*|\\s*%.*");

    /** Where EMQX's dashboard saves the rules, under the data directory. The file beside emqx.conf then stays as it was. */
    private static final String EDITED_ACL = "authz/acl.conf";

    private final Conversion out = new Conversion();
    private final List<Path> aclFiles = new ArrayList<>();
    private final List<Path> userFiles = new ArrayList<>();
    private final Path directory;

    private EmqxImport(Path directory) {
        this.directory = directory;
    }

    static Conversion convert(List<Path> files) {
        EmqxImport importer = new EmqxImport(files.get(0).toAbsolutePath().resolveSibling(""));
        importer.convert(new EmqxBlock("", importer.merge(files).root()));
        return importer.out;
    }

    private Config merge(List<Path> files) {
        Config merged = ConfigFactory.empty(files.get(0).toString());
        Comparator<Path> weakestFirst = Comparator.comparingInt(
                file -> Math.floorMod(WEAKER.indexOf(String.valueOf(file.getFileName())), WEAKER.size() + 1));
        try {
            for (Path file : files.stream().sorted(weakestFirst).toList()) {
                if (file.toString().toLowerCase(Locale.ROOT).endsWith(".csv")) {
                    userFiles.add(file);
                } else if (ACL.matcher(String.join("\n", Conversion.lines(file)))
                        .matches()) {
                    aclFiles.add(file);
                } else {
                    merged = ConfigTree.parseForeign(file).withFallback(merged);
                }
            }
            return merged.resolve(ConfigResolveOptions.noSystem());
        } catch (com.typesafe.config.ConfigException e) {
            throw ConfigTree.explain(e);
        }
    }

    private void convert(EmqxBlock root) {
        new EmqxListeners(out, this::path).convert(root.block("listeners"));
        mqtt(root.block("mqtt"));
        authentication(root);
        authorization(root.block("authorization"));
        root.refuse(out, "", "zones", "multi_tenancy");
        root.refuseIfEnabled(out, "psk_authentication", false);
        root.block("exhook").refuseIfEnabled(out, "servers", true);
        root.block("plugins").refuseIfEnabled(out, "states", true);
        String nodePlace = root.place("node");
        EmqxBlock node = root.block("node");
        node.refuse(out, "\"0\\.0\\.0\\.0\"", "default_listener_address");
        if (!node.keys().isEmpty()) {
            out.note(nodePlace, "node is not carried over.");
        }
        securityProfile(directory.resolve("emqx.env"));
        EmqxBlock mq = root.block("mq");
        mq.carry(out, List.of("mq"), mq.keys().toArray(String[]::new));
        root.blocks("data").forEach(this::queue);
        root.take("meta");
        root.noteTheRest(out);
    }

    private String path(String written) {
        return directory
                .resolve(written.replace("${EMQX_ETC_DIR}", directory.toString())
                        .replaceFirst("^etc/", "")
                        .replaceFirst("^data/", "../data/"))
                .normalize()
                .toString();
    }

    /** The profile changes defaults that no other file shows. */
    private void securityProfile(Path environment) {
        List<String> lines = Files.exists(environment) ? Conversion.lines(environment) : List.of();
        for (int i = 0; i < lines.size(); i++) {
            if (lines.get(i).matches("[^#]*EMQX_SECURITY_PROFILE=\\W?hardened.*")) {
                out.refuse(environment + ":" + (i + 1), "The hardened security profile");
            }
        }
    }

    private void mqtt(EmqxBlock mqtt) {
        for (String key : List.of("peer_cert_as_username", "peer_cert_as_clientid", "use_username_as_clientid")) {
            if (mqtt.has(key)) {
                out.require(mqtt.place(key), mqtt.take(key), "mqtt", key);
            }
        }
        mqtt.refuse(out, "false|\"disabled\"", "clientid_override", "namespace_as_mountpoint");
        mqtt.carry(
                out,
                List.of("mqtt"),
                "max_packet_size",
                "idle_timeout",
                "server_keepalive",
                "max_subscriptions",
                "max_topic_alias",
                "session_expiry_interval",
                "max_inflight",
                "max_mqueue_len");
        mqtt.noteTheRest(out);
    }

    private void authentication(EmqxBlock root) {
        String place = root.place("authentication");
        List<EmqxBlock> chain = root.blocks("authentication").stream()
                .filter(each -> !each.keys().isEmpty() && each.isEnabled())
                .toList();
        List<JsonNode> others = new ArrayList<>();
        for (EmqxBlock each : chain) {
            if (!each.json().path("backend").asText().equals("built_in_database")
                    || !each.json().path("mechanism").asText().equals("password_based")) {
                others.add(withPaths(each.json()));
            } else if (others.isEmpty()) {
                users(each);
            } else {
                out.refuse(each.place("backend"), "A built-in database that is asked after another authenticator");
            }
        }
        userFiles.forEach(file -> out.errors.add(
                file + ": no authenticator uses these users. Give the file that holds the built_in_database too."));
        if (!others.isEmpty()) {
            out.require(place, others, "authentication");
        }
        out.require(place, chain.isEmpty(), "auth", "allow_anonymous");
        if (chain.isEmpty()) {
            out.note(
                    place,
                    "there is no authenticator in these files, so anyone may connect. Those set in EMQX's dashboard are in data/configs/cluster.hocon.");
        } else if (out.config.path("mqtt").has("peer_cert_as_username")) {
            out.require(place, true, "auth", "certificate_needs_login");
        }
    }

    /** Makes the paths of an authenticator's keys and certificates absolute. */
    private JsonNode withPaths(JsonNode authenticator) {
        for (String pointer : List.of("/public_key", "/ssl/cacertfile", "/ssl/certfile", "/ssl/keyfile")) {
            JsonPointer at = JsonPointer.compile(pointer);
            String written = authenticator.at(at).asText();
            if (!written.isEmpty() && !written.contains("-----BEGIN")) {
                authenticator.withObject(at.head()).put(at.last().getMatchingProperty(), path(written));
            }
        }
        return authenticator;
    }

    private void users(EmqxBlock database) {
        String place = database.place("backend");
        database.refuse(out, "\"username\"", "user_id_type", "precondition");
        ObjectNode algorithm = Json.object().put("name", "sha256");
        database.take("password_hash_algorithm").forEachEntry(algorithm::set);
        if (userFiles.isEmpty()) {
            out.note(place, "no CSV of its users was given. Add them with sluice user import.");
        }
        for (Path file : userFiles) {
            out.users.putAll(UserImport.read(
                            file,
                            HashAlgorithm.parse(new Fields(algorithm, "password_hash_algorithm")),
                            UserImport.Passwords.CHOSEN)
                    .users());
        }
        userFiles.clear();
    }

    private void authorization(EmqxBlock authorization) {
        String place = authorization.place("no_match");
        JsonNode noMatch = authorization.take("no_match");
        Map<String, String> files = new LinkedHashMap<>();
        if (!authorization.has("sources")) {
            files.put("acl.conf", place);
        }
        for (EmqxBlock source : authorization.blocks("sources")) {
            if (source.isEnabled() && source.json().path("type").asText().equals("file")) {
                files.put(source.json().path("path").asText("acl.conf"), source.place("type"));
            } else if (source.json().path("enable").asBoolean(true)) {
                out.refuse(
                        source.place("type"),
                        "The authorization source "
                                + Text.quote(source.json().path("type").asText()));
            }
        }
        String last = null;
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path acl = aclFiles.isEmpty() ? Path.of(path(file.getKey())) : aclFiles.remove(0);
            if (!Files.exists(acl)) {
                out.errors.add(file.getValue() + ": EMQX reads access rules from " + acl
                        + ", which is not here. Give that file too.");
            } else if (Path.of(file.getKey()).endsWith(EDITED_ACL)
                    && !acl.toAbsolutePath().endsWith(EDITED_ACL)) {
                out.errors.add(file.getValue() + ": " + acl
                        + " is not the file in use, since the rules were edited in EMQX's dashboard. Give "
                        + file.getKey() + ", or a copy whose path ends in " + EDITED_ACL + ".");
            } else {
                last = last != null ? last : EmqxAcl.convert(acl, out);
            }
        }
        aclFiles.forEach(file -> out.errors.add(file + ": no authorization source uses these rules."));
        if (last == null && noMatch.isMissingNode()) {
            out.note(
                    place,
                    "authorization.no_match is not set, so what no rule matches is denied, as in EMQX 6. EMQX 5 allowed it: for that, set it to allow.");
        }
        out.require(place, Objects.requireNonNullElse(last, noMatch.asText("deny")), "auth", "no_match");
        authorization.noteTheRest(out);
    }

    private void queue(EmqxBlock queue) {
        if (!(queue.json() instanceof ObjectNode fields) || !fields.has("name")) {
            out.note(queue.place("name"), "this is not a queue with a name, and is not carried over.");
            return;
        }
        fields.put("is_lastvalue", fields.path("is_lastvalue").asBoolean(true));
        if (fields.path("limits")
                .valueStream()
                .anyMatch(limit -> !limit.asText().equals("infinity"))) {
            out.note(queue.place("limits"), "these limits now hold for the whole queue, not for each of 16 shards.");
        }
        String name = fields.remove("name").asText();
        out.carry(queue.place("name"), fields, "queues", name);
    }
}
