package sluice.server;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.auth.Changes;
import sluice.auth.ServerTls;
import sluice.auth.Update;
import sluice.auth.UsersFile;
import sluice.cluster.Node;
import sluice.config.ConfigException;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.engine.reconcile.Reconciler;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Applies the configuration to a running server, and to the other nodes of its cluster: all that can change live, or nothing. */
final class Reloader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final String NOTHING_RELOADED = " Nothing was reloaded.";
    private static final Pattern LIVE_KEY =
            Pattern.compile("(auth|authentication|api_key|mq|queues|rate_limits|sources|sinks|doctor|alerts)(\\..*)?");

    private final ExecutorService thread = Executors.newSingleThreadExecutor(task -> new Thread(task, "reload"));
    private final ConfigTree atStart;
    private final Engine engine;
    private final Supplier<List<ServerTls.Validity>> certificates;
    private final Function<Settings, Update> prepare;
    private final @Nullable Node node;
    private ConfigTree applied;

    /** The one that has not begun yet, which later requests join, so that they cannot pile up. */
    private @Nullable CompletableFuture<JsonNode> next;

    /** Who has asked for that one. */
    private final Set<String> actors = new TreeSet<>();

    /**
     * @param certificates those that the listeners serve
     * @param prepare reads and checks all that changes live, but for the queues
     * @param node null in a single server
     */
    Reloader(
            ConfigTree atStart,
            Engine engine,
            Supplier<List<ServerTls.Validity>> certificates,
            Function<Settings, Update> prepare,
            @Nullable Node node) {
        this.node = node;
        this.atStart = atStart;
        this.engine = engine;
        this.certificates = certificates;
        this.prepare = prepare;
        applied = atStart;
    }

    /** Never blocks. Fails with a {@link Refusal}. */
    synchronized CompletableFuture<JsonNode> reload(String actor) {
        actors.add(actor);
        if (next == null) {
            next = CompletableFuture.supplyAsync(this::run, thread);
        }
        return next;
    }

    private JsonNode run() {
        String actor;
        synchronized (this) {
            next = null;
            actor = String.join(", ", actors);
            actors.clear();
        }
        try {
            ConfigTree tree = atStart.readAgain();
            Settings settings = Settings.read(tree, atStart.dataDir());
            return apply(tree, settings, actor);
        } catch (ConfigException e) {
            LOG.warn("reload_refused {}", Text.quote(e.getMessage()));
            throw Refusal.badRequest(e.getMessage() + NOTHING_RELOADED);
        }
    }

    private JsonNode apply(ConfigTree tree, Settings settings, String actor) {
        int users = Server.locating(
                tree, () -> UsersFile.names(settings.auth().usersFile()).size());
        List<ServerTls.Validity> served = certificates.get();
        Update update = Server.locating(tree, () -> prepare.apply(settings));
        List<String> refusals = askOtherNodes(true);
        if (!refusals.isEmpty()) {
            throw unavailable(String.join(" ", refusals) + NOTHING_RELOADED);
        }
        // The last step that can be refused, and the first that changes anything.
        List<String> unfinished = new ArrayList<>();
        Server.locating(tree, () -> declare(settings)).ifPresent(unfinished::add);
        update.apply();
        askOtherNodes(false)
                .forEach(refusal -> unfinished.add("A node keeps its old settings until the next reload: " + refusal));

        ObjectNode changes = update.changes();
        Changes.list(
                changes,
                "settings_changed",
                tree.keysChangedSince(applied).stream().filter(key -> isLive(key, settings)));
        Changes.list(
                changes,
                "certificates_changed",
                certificates.get().stream()
                        .filter(each -> !served.contains(each))
                        .map(ServerTls.Validity::listener));
        applied = tree;
        audit(actor, changes);

        ObjectNode reply = Json.object()
                .put("users", users)
                .put("queues", settings.declarations().queues().size())
                .put("sources", settings.sources().count())
                .put("sinks", settings.sinks().names().size());
        tree.keysChangedSince(atStart).stream()
                .filter(key -> !isLive(key, settings))
                .forEach(reply.putArray("restart_needed")::add);
        tree.overriddenEditsSince(atStart).forEach(reply.putArray("overridden")::add);
        LOG.info(
                "reloaded changes={} restart_needed={} overridden={}",
                changes,
                reply.get("restart_needed"),
                reply.get("overridden"));
        if (!unfinished.isEmpty()) {
            throw unavailable("The reload is in force, but not yet everywhere. " + String.join(" ", unfinished));
        }
        return reply;
    }

    /** Gives a sentence if the queues' settings are stored but have yet to reach a shard. */
    private Optional<String> declare(Settings settings) {
        Optional<Reconciler.Interruption> interruption;
        try {
            interruption = engine.reload(settings.declarations()).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Refusal refusal && refusal.code() == Refusal.Code.SERVICE_UNAVAILABLE) {
                throw unavailable(sentence(refusal.getMessage()) + NOTHING_RELOADED);
            }
            throw e;
        }
        return interruption.map(found -> {
            String cause = sentence(found.cause().getMessage());
            if (!found.stored()) {
                throw unavailable(
                        cause
                                + " The mq and queues blocks take effect either wholly or not at all, and nothing else was reloaded. Reload again.");
            }
            return "The mq and queues blocks are stored, and reach the remaining shards by themselves once this is over: "
                    + cause;
        });
    }

    /** Gives a sentence for each node that refuses. */
    private List<String> askOtherNodes(boolean onlyCheck) {
        return node == null
                ? List.of()
                : node.reloadOthers(onlyCheck).join().stream()
                        .map(Reloader::sentence)
                        .toList();
    }

    private static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }

    private static Refusal unavailable(String message) {
        LOG.warn("reload_failed {}", Text.quote(message));
        return new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, message);
    }

    /** TLS options are live on a listener that serves TLS and is still meant to. */
    private boolean isLive(String key, Settings settings) {
        return LIVE_KEY.matcher(key).matches()
                || certificates.get().stream()
                        .map(ServerTls.Validity::listener)
                        .filter(settings.listenerTls()::containsKey)
                        .anyMatch(listener -> key.startsWith(listener + ".ssl_options."));
    }

    /** The reload has happened by now, so a disk that fails must not make it look refused. */
    private void audit(String actor, ObjectNode changes) {
        try {
            engine.audit().add(actor, "reload", changes).join();
        } catch (CompletionException e) {
            LOG.warn("reload_not_audited {}", Text.deepestCause(e));
        }
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
