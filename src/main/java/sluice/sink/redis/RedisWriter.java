package sluice.sink.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.security.GeneralSecurityException;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.params.XAddParams;
import sluice.auth.ClientTls;
import sluice.expr.MessageScope;
import sluice.message.TraceContext;
import sluice.queue.delivery.Delivery;
import sluice.setting.Units;
import sluice.sink.BadMessage;
import sluice.sink.ForEach;
import sluice.sink.Mapping;
import sluice.sink.Result;
import sluice.sink.Rows;
import sluice.sink.Timeouts;
import sluice.sink.Verdict;
import sluice.sink.Writer;

/** Redis refuses no entry for its contents, so each of its errors, out of memory or a key of another type, is an outage. */
final class RedisWriter implements Writer<Rows<Map<byte[], byte[]>>> {
    private final RedisDestination settings;
    private final byte[] stream;
    private final XAddParams trimming = XAddParams.xAddParams();
    private final ConnectionPool pool;

    RedisWriter(RedisDestination settings, Timeouts timeouts) throws GeneralSecurityException {
        this.settings = settings;
        stream = settings.stream().getBytes(UTF_8);
        if (settings.maxLength() != Units.INFINITE) {
            trimming.maxLen(settings.maxLength()).approximateTrimming();
        }
        DefaultJedisClientConfig.Builder client = DefaultJedisClientConfig.builder()
                .connectionTimeoutMillis(timeouts.connectMs())
                .socketTimeoutMillis(timeouts.writeMs())
                .user(settings.username())
                .password(settings.password())
                .database(settings.database());
        ClientTls tls = settings.url().tls();
        if (tls != null) {
            secure(client, tls);
        }
        ConnectionPoolConfig sizes = new ConnectionPoolConfig();
        sizes.setMaxTotal(settings.concurrency());
        sizes.setMaxIdle(settings.concurrency());
        sizes.setJmxEnabled(false);
        pool = new ConnectionPool(
                new HostAndPort(settings.url().host(), settings.url().port()), client.build(), sizes);
    }

    @SuppressWarnings("deprecation") // its successor takes key stores, and ours are PEM files
    private static void secure(DefaultJedisClientConfig.Builder client, ClientTls tls) throws GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                Optional.ofNullable(tls.keyManagers())
                        .map(KeyManagerFactory::getKeyManagers)
                        .orElse(null),
                Optional.ofNullable(tls.trustManagers())
                        .map(TrustManagerFactory::getTrustManagers)
                        .orElse(null),
                null);
        SSLParameters parameters =
                new SSLParameters(null, tls.options().protocols().toArray(String[]::new));
        parameters.setEndpointIdentificationAlgorithm(tls.options().verifyPeer() ? "HTTPS" : "");
        client.ssl(true).sslSocketFactory(context.getSocketFactory()).sslParameters(parameters);
    }

    @Override
    public Rows<Map<byte[], byte[]>> encode(Delivery delivery, ZoneId zone) throws BadMessage {
        return settings.forEach()
                .rows(
                        delivery,
                        zone,
                        (scope, index) -> entry(scope),
                        entry -> entry.values().stream()
                                .mapToLong(value -> 2L * ForEach.VALUE_BYTES + value.length)
                                .sum());
    }

    @Override
    public long expandedBytes(Rows<Map<byte[], byte[]>> entries) {
        return entries.bytes();
    }

    @SuppressWarnings("ArrayAsKeyOfSetOrMap") // the form that Jedis takes; nothing is looked up
    private Map<byte[], byte[]> entry(MessageScope scope) throws BadMessage {
        Map<byte[], byte[]> entry = new LinkedHashMap<>();
        for (Mapping field : settings.fields()) {
            JsonNode value = field.value(scope);
            if (value != null) {
                entry.put(field.name().getBytes(UTF_8), Mapping.bytes(value));
            }
        }
        if (entry.isEmpty()) {
            throw new BadMessage("the message has none of the sink's fields, and an entry needs one");
        }
        TraceContext trace = TraceContext.in(scope.message());
        if (trace != null) {
            trace.fields().forEach((name, value) -> {
                if (settings.fields().stream().noneMatch(field -> field.name().equals(name))) {
                    entry.put(name.getBytes(UTF_8), value.getBytes(UTF_8));
                }
            });
        }
        return entry;
    }

    @Override
    public CompletableFuture<Result> write(List<Rows<Map<byte[], byte[]>>> messages, boolean batched) {
        try (Connection connection = pool.getResource()) {
            List<Map<byte[], byte[]>> entries = messages.stream()
                    .flatMap(message -> message.each().stream())
                    .toList();
            List<Verdict> verdicts = settings.forEach().isOn()
                    ? List.of(addTogether(connection, entries))
                    : adding(connection, entries).syncAndReturnAll().stream()
                            .map(RedisWriter::verdict)
                            .toList();
            if (!verdicts.stream().allMatch(Verdict.ACK::equals)) {
                reconnect(connection);
            }
            return CompletableFuture.completedFuture(Result.each(verdicts));
        } catch (JedisConnectionException e) {
            // Its other connections went the same way, and each would fail a batch.
            pool.clear();
            throw e;
        }
    }

    private Pipeline adding(Connection connection, List<Map<byte[], byte[]>> entries) {
        Pipeline pipeline = new Pipeline(connection);
        entries.forEach(entry -> pipeline.xadd(stream, trimming, entry));
        return pipeline;
    }

    /** It waits for the answer to MULTI, since after a refused one Redis would add the entries one by one. */
    private Verdict addTogether(Connection connection, List<Map<byte[], byte[]>> entries) {
        connection.executeCommand(Protocol.Command.MULTI);
        Pipeline pipeline = adding(connection, entries);
        pipeline.sendCommand(new CommandArguments(Protocol.Command.EXEC));
        return pipeline.syncAndReturnAll().stream()
                .<Object>flatMap(reply -> reply instanceof List<?> executed ? executed.stream() : Stream.of(reply))
                .map(RedisWriter::verdict)
                .filter(verdict -> !verdict.equals(Verdict.ACK))
                .findFirst()
                .orElse(Verdict.ACK);
    }

    private static Verdict verdict(Object reply) {
        return reply instanceof Exception error ? Verdict.outage(error) : Verdict.ACK;
    }

    /** After a failover the open connections lead to a read-only replica, while a new one reaches the primary. */
    private void reconnect(Connection connection) {
        connection.setBroken();
        pool.clear();
    }

    /** No entry can have the id 0-0, but Redis says so only once it has found that it would take a write. */
    @Override
    public CompletableFuture<String> check() {
        try (Connection connection = pool.getResource()) {
            Pipeline pipeline = new Pipeline(connection);
            pipeline.xlen(stream);
            pipeline.xadd(settings.stream(), new StreamEntryID(0, 0), Map.of("check", ""));
            List<Object> replies = pipeline.syncAndReturnAll();
            for (Object reply : replies) {
                if (reply instanceof Exception error
                        && !String.valueOf(error.getMessage()).contains("0-0")) {
                    reconnect(connection);
                    return CompletableFuture.failedFuture(error);
                }
            }
            return CompletableFuture.completedFuture("the stream holds " + replies.get(0) + " entries");
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
