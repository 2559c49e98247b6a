package sluice.login;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.auth.BackendSettings;
import sluice.auth.ClientTls;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/** Reads the {@code authentication} list, whose keys are EMQX's. One that Sluice cannot honour is an error. */
public final class Backends {
    private static final String KEY = "authentication";
    private static final int MAX_BACKENDS = 16;
    private static final long MAX_TIMEOUT_MS = 60_000;

    private static final Pattern SSL_DEFAULTS =
            Pattern.compile("(hibernate_after|log_level|middlebox_comp_mode|reuse_sessions|secure_renegotiate)=.*"
                    + "|depth=10|ciphers=(\\[]|\"\")|partial_chain=false|server_name_indication=\"(disable)?\"");

    private Backends() {}

    /** @param clock the wall clock, by which tokens expire */
    public static List<BackendSettings> parse(Fields root, Path baseDir, InstantSource clock) {
        JsonNode written = root.raw(KEY);
        List<JsonNode> entries =
                written.isObject() ? List.of(written) : written.valueStream().toList();
        if (written.isValueNode() || entries.size() > MAX_BACKENDS) {
            throw root.bad(
                    KEY,
                    "must be a list of up to " + MAX_BACKENDS + " authenticators, such as [{mechanism = jwt, ...}].");
        }
        List<BackendSettings> chain = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = new Entry(written.isObject() ? KEY : KEY + "." + (i + 1), entries.get(i), baseDir, clock);
            Fields in = new Fields(entry.written(), entry.key());
            if (in.bool("enable", true)) {
                chain.add(parse(in, entry));
                in.finish();
            }
        }
        return List.copyOf(chain);
    }

    /** An item of the list, and what reading it needs. */
    record Entry(String key, JsonNode written, Path baseDir, InstantSource clock) {}

    private static BackendSettings parse(Fields in, Entry entry) {
        if (!in.text("precondition", "").isBlank()) {
            throw in.bad(
                    "precondition",
                    "is not supported, and without it this authenticator would be asked about more clients. Put the condition in the query, the service or verify_claims.");
        }
        if (in.text("mechanism").equals("jwt")) {
            return JwtBackend.parse(in, entry);
        }
        if (!in.text("mechanism").equals("password_based")) {
            throw in.bad("mechanism", "must be password_based or jwt. Sluice has no other.");
        }
        return switch (in.text("backend")) {
            case "mysql", "postgresql" -> SqlBackend.parse(in, entry);
            case "http" -> HttpBackend.parse(in, entry);
            case "built_in_database" ->
                throw in.bad(
                        "backend",
                        "is the users file in Sluice. Remove this entry, and bring its users with: sluice user import FILE");
            default -> throw in.bad("backend", "must be mysql, postgresql or http. Sluice has no other.");
        };
    }

    /** EMQX hides a secret behind stars when it shows its config, and can read one from a file. Either text is easy to guess. */
    static String secret(Fields in, String name) {
        String text = in.text(name);
        if (text.equals("******") || text.startsWith("file://")) {
            throw in.bad(
                    name,
                    "is what EMQX writes in place of a secret, not the secret itself. Write that, or ${VARIABLE}.");
        }
        return text;
    }

    /** Reads {@code ssl} without what EMQX's dashboard writes there by default, which has no bearing on whom it trusts. */
    static ClientTls tls(Fields in, Path baseDir) {
        ObjectNode ssl = Json.object();
        Fields written = in.object("ssl");
        for (String name : written.names()) {
            JsonNode value = written.raw(name);
            if (!SSL_DEFAULTS.matcher(name + "=" + value).matches()) {
                ssl.set(name, value);
            }
        }
        if (ssl.get("versions") instanceof ArrayNode versions
                && versions.valueStream().anyMatch(each -> !isOldTls(each))) {
            ssl.putArray("versions")
                    .addAll(versions.valueStream()
                            .filter(each -> !isOldTls(each))
                            .toList());
        }
        String owner = in.pathOf("ssl").replaceFirst("\\.?ssl$", "");
        return ClientTls.parse(new Fields(Json.object().set("ssl", ssl), owner), "ssl", baseDir);
    }

    private static boolean isOldTls(JsonNode version) {
        return version.asText().matches("tlsv1(\\.1)?");
    }

    static int poolSize(Fields in) {
        return (int) in.integer("pool_size", 8, 1, 256);
    }

    static long timeoutMs(Fields in, String name) {
        long ms = in.durationMs(name, 5000, 250);
        if (ms > MAX_TIMEOUT_MS) {
            throw in.bad(name, "must be at most " + Units.duration(MAX_TIMEOUT_MS) + ".");
        }
        return ms;
    }

    /** An {@code is_superuser}, as databases and services write it. */
    static boolean isTrue(@Nullable Object value) {
        return Set.of("true", "1").contains(String.valueOf(value));
    }
}
