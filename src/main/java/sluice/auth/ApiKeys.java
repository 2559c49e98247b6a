package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The keys of the REST API, from a file with one {@code key:secret[:role[:scope,scope]]} a line. */
public final class ApiKeys {
    /** In the data directory, when no bootstrap file is configured. */
    public static final String GENERATED_FILE = "api_key.txt";

    private static final Logger LOG = LoggerFactory.getLogger(ApiKeys.class);
    private static final List<String> SCOPES = List.of("connections", "publish", "audit", "monitoring", "system");
    private static final Pattern TRAILING_COMMENT = Pattern.compile("\\s#");
    private static final Pattern LINE = Pattern.compile(
            "(?<key>[^:]+):(?<secret>[^:]+)(?::(?<namespace>ns:[^:]+::)?(?<role>[^:]+)(?::(?<scopes>[^:]*))?)?");

    /** A key as it was when someone signed in with it. */
    public final class Pinned {
        private final Entry then;

        private Pinned(Entry then) {
            this.then = then;
        }

        public String name() {
            return then.key().name();
        }

        /** Ties a token to the key and its secret, in every process, and reveals neither the token nor the secret. */
        public String proofOf(String token) {
            return Digests.portable(token, name(), then.fingerprint());
        }

        /** With the role that it has now; null once it has been removed or given another secret. */
        public @Nullable ApiKey current() {
            Entry now = byName.get(name());
            return now != null && now.fingerprint().equals(then.fingerprint()) ? now.key() : null;
        }
    }

    private record Entry(ApiKey key, String fingerprint) {
        /** Such as {@code grafana (viewer)}. */
        String label() {
            Set<String> scopes = key.scopes();
            return key.name() + " (" + Fields.word(key.role())
                    + (scopes == null ? "" : ": " + String.join(", ", new TreeSet<>(scopes))) + ")";
        }
    }

    private volatile Map<String, Entry> byName;
    private volatile KeyRules rules = KeyRules.NONE;

    private ApiKeys(Map<String, Entry> byName) {
        this.byName = byName;
    }

    /**
     * With no bootstrap file, uses the key in the data directory, and makes one if there is none.
     *
     * @throws Refusal if the file cannot be read or has a malformed line
     */
    public static ApiKeys load(@Nullable Path bootstrapFile, Path dataDir) {
        Path file = bootstrapFile == null ? dataDir.resolve(GENERATED_FILE) : bootstrapFile;
        if (bootstrapFile == null && Files.notExists(file)) {
            SecretFiles.write(file, List.of("admin:" + HexFormat.of().formatHex(Digests.randomBytes(24))));
            LOG.info("api_key_generated in {}", file);
        }
        String text = SecretFiles.read(file);
        if (text == null) {
            throw Refusal.badField(
                    "api_key.bootstrap_file",
                    "there is no file " + Text.quote(file.toString())
                            + ". Write one with key:secret on each line, or remove the setting to have a key generated.");
        }
        return parse(text, file.toString());
    }

    /** In a cluster, where every node must come to the same key. */
    public static void setGenerated(Path dataDir, String secret) {
        SecretFiles.write(dataDir.resolve(GENERATED_FILE), List.of("admin:" + secret));
    }

    public static ApiKeys parse(String text) {
        return parse(text, "API keys");
    }

    private static ApiKeys parse(String text, String origin) {
        Map<String, Entry> byName = new HashMap<>();
        List<String> lines = SecretFiles.lines(text);
        for (int i = 0; i < lines.size(); i++) {
            if (SecretFiles.isEntry(lines.get(i))) {
                Entry entry = entry(lines.get(i), origin + ", line " + (i + 1));
                if (byName.put(entry.key().name(), entry) != null) {
                    throw Refusal.badRequest(
                            origin + ", line " + (i + 1)
                                    + ": this key is on an earlier line too, and can have only one secret. Give each line its own key.");
                }
            }
        }
        if (byName.isEmpty()) {
            throw Refusal.badRequest(
                    origin + " holds no API key, so the REST API would refuse everyone. Write key:secret on a line.");
        }
        return new ApiKeys(Map.copyOf(byName));
    }

    /** Errors quote nothing from the line: in a malformed one, any part may be the secret. */
    private static Entry entry(String line, String place) {
        if (TRAILING_COMMENT.matcher(line).find()) {
            throw Refusal.badRequest(place
                    + ": a comment needs a line of its own. Here it would become part of the key's secret or role.");
        }
        Matcher parts = LINE.matcher(line);
        if (!parts.matches()) {
            throw Refusal.badRequest(
                    place + ": expected key:secret[:role[:scope,scope]], with no colon inside the key or the secret.");
        }
        Role role;
        try {
            role = parts.group("role") == null ? Role.ADMINISTRATOR : Fields.constant(Role.class, parts.group("role"));
        } catch (IllegalArgumentException e) {
            throw Refusal.badRequest(
                    place
                            + ": the role must be administrator, viewer, publisher or consumer, and a secret cannot hold a colon.");
        }
        if (parts.group("namespace") != null) {
            throw Refusal.badRequest(
                    place
                            + ": Sluice has no namespaces, so this key would reach the whole server. If that is meant, remove ns:<namespace>::.");
        }
        Set<String> scopes = parts.group("scopes") == null
                ? null
                : Arrays.stream(parts.group("scopes").toLowerCase(Locale.ROOT).split(",", -1))
                        .map(String::strip)
                        .collect(Collectors.toUnmodifiableSet());
        if (scopes != null) {
            checkScopes(scopes, place);
        }
        return new Entry(
                new ApiKey(parts.group("key").strip(), role, scopes),
                fingerprint(parts.group("secret").strip()));
    }

    /** EMQX has more scopes than Sluice, so one that is unknown is an error only if it is misspelled or stands alone. */
    private static void checkScopes(Set<String> scopes, String place) {
        List<String> unknown = scopes.stream()
                .filter(scope -> !scope.isEmpty() && !SCOPES.contains(scope))
                .toList();
        if (unknown.size() == scopes.size()
                || unknown.stream()
                        .anyMatch(scope -> !Text.didYouMean(scope, SCOPES).isEmpty())) {
            throw Refusal.badRequest(place + ": a scope is unknown, and would grant nothing. The scopes are "
                    + String.join(", ", SCOPES) + ".");
        }
    }

    /** Null if the key is unknown or the secret wrong; the time taken tells nothing of the secret. */
    public @Nullable ApiKey authenticate(String key, String secret) {
        byte[] presented = fingerprint(secret).getBytes(UTF_8);
        Entry entry = byName.get(key);
        boolean right = MessageDigest.isEqual(
                presented,
                entry == null ? new byte[presented.length] : entry.fingerprint().getBytes(UTF_8));
        return entry != null && right ? entry.key() : null;
    }

    /** As {@link #authenticate}, for a caller who will not present the secret again. */
    public @Nullable Pinned pin(String key, String secret) {
        Entry entry = byName.get(key);
        return entry == null || authenticate(key, secret) == null ? null : new Pinned(entry);
    }

    /** Null unless the key is known, and has the secret that it had when {@link Pinned#proofOf} gave that proof. */
    public @Nullable Pinned pinByProof(String key, String token, String proof) {
        Entry entry = byName.get(key);
        return entry != null && new Pinned(entry).proofOf(token).equals(proof) ? new Pinned(entry) : null;
    }

    /** Stands for a token where others may read it. */
    public static String digestOf(String token) {
        return Digests.portable(token);
    }

    /** The first by name that has no scopes; null if there is none. */
    public @Nullable Pinned pinAdministrator() {
        return byName.values().stream()
                .filter(entry ->
                        entry.key().role() == Role.ADMINISTRATOR && entry.key().scopes() == null)
                .min(Comparator.comparing(entry -> entry.key().name()))
                .map(Pinned::new)
                .orElse(null);
    }

    public KeyRules rules() {
        return rules;
    }

    /** @throws Refusal if a rule misspells the name of a key */
    public void holdTo(KeyRules next) {
        next.checkNames(byName.keySet());
        rules = next;
    }

    public @Nullable ApiKey find(String key) {
        Entry entry = byName.get(key);
        return entry == null ? null : entry.key();
    }

    /** @throws Refusal as {@link #load} does, or if it would lock the administrator out; the keys in force have not changed then */
    public Update prepare(@Nullable Path bootstrapFile, Path dataDir, KeyRules nextRules) {
        Map<String, Entry> next = load(bootstrapFile, dataDir).byName;
        nextRules.checkNames(next.keySet());
        if (next.values().stream()
                .noneMatch(entry ->
                        entry.key().role() == Role.ADMINISTRATOR && entry.key().hasScope("system"))) {
            throw Refusal.badField(
                    "api_key.bootstrap_file",
                    "no key could reload after this one. Keep an administrator's key that has no scopes, or the scope system.");
        }
        return new Update(
                Changes.between(
                        "api_keys", byName, next, each -> each.getValue().label()),
                () -> {
                    rules = nextRules;
                    byName = next;
                });
    }

    private static String fingerprint(String secret) {
        return Digests.portable(secret);
    }
}
