package sluice.queue.pacing;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import sluice.queue.spec.Names;
import sluice.queue.spec.RateLimit;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardContext;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Wording;

/** The shared rate limits, which the first shard stores and grants permits of. In any other shard there are none. */
public final class SharedLimits {
    private static final int MAX_LIMITS = 1000;

    private final ShardContext context;
    private final Map<String, SharedLimit> byName = new TreeMap<>();
    private long version;

    public SharedLimits(ShardContext context) {
        this.context = context;
        byte[] prefix = Kind.RATE_LIMIT.key().toBytes();
        for (Records.Entry entry : context.records().scanPrefix(prefix, Integer.MAX_VALUE)) {
            String name = entry.keyAfter(prefix).getText();
            SharedLimit limit = new SharedLimit(RateLimit.parseShared(Json.read(entry.value()), ""), context.nowMs());
            byte[] ledger = context.records().get(key(Kind.RATE_LIMIT_LEDGER, name));
            if (ledger != null) {
                limit.ledger.restore(ledger);
            }
            byName.put(name, limit);
        }
    }

    public static Refusal noSuchLimit(String name, Collection<String> existing) {
        return Refusal.notFound(Problem.NO_RATE_LIMIT.with(Text.quote(name)).suggesting(name, existing));
    }

    /** @throws Refusal if a server with that many limits may not have another of this name */
    public static void checkNew(String name, int existing, String path) {
        try {
            Names.check(name);
        } catch (IllegalArgumentException e) {
            throw Refusal.badField(path, Wording.of(e));
        }
        if (name.equalsIgnoreCase("none")) {
            throw Refusal.badField(path, Problem.RATE_LIMIT_NAMED_NONE.with());
        }
        if (existing >= MAX_LIMITS) {
            throw Refusal.badField(path, Problem.TOO_MANY_RATE_LIMITS.with(MAX_LIMITS));
        }
    }

    /** Rises whenever a limit is defined, changed or deleted. */
    public long version() {
        return version;
    }

    public Map<String, RateLimit> definitions() {
        Map<String, RateLimit> definitions = new TreeMap<>();
        byName.forEach((name, limit) -> definitions.put(name, limit.ledger.limit()));
        return definitions;
    }

    /** Creates a limit, or changes one. */
    public void define(String name, RateLimit definition) {
        SharedLimit limit = byName.computeIfAbsent(name, unused -> new SharedLimit(definition, context.nowMs()));
        limit.advanceTo(context.nowMs());
        limit.ledger.configure(definition);
        context.records().put(key(Kind.RATE_LIMIT, name), Json.write(definition.toJson(true)));
        saveLedger(name, limit);
        version++;
    }

    public void delete(String name) {
        byName.remove(name);
        context.records().delete(key(Kind.RATE_LIMIT, name));
        context.records().delete(key(Kind.RATE_LIMIT_LEDGER, name));
        version++;
    }

    /** The grant may leave only once this turn is committed, so that the next owner knows of every permit that is out. */
    public PermitRequest.Grant grant(PermitRequest request) {
        SharedLimit limit = byName.get(request.limit());
        if (limit == null) {
            return new PermitRequest.Grant(
                    Collections.nCopies(request.demands().size(), 0), PermitRequest.HEARTBEAT_MS);
        }
        PermitRequest.Grant grant = limit.grant(request, context.nowMs());
        if (grant.permits().stream().anyMatch(permits -> permits > 0)) {
            saveLedger(request.limit(), limit);
        }
        return grant;
    }

    /** By name. */
    public List<LimitUsage> usage() {
        return byName.entrySet().stream()
                .map(limit -> limit.getValue().usage(limit.getKey(), context.nowMs()))
                .toList();
    }

    private void saveLedger(String name, SharedLimit limit) {
        context.records().put(key(Kind.RATE_LIMIT_LEDGER, name), limit.ledger.toBytes());
    }

    private static byte[] key(Kind kind, String name) {
        return kind.key().putText(name).toBytes();
    }
}
