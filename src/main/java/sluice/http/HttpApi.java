package sluice.http;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelPipeline;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.ServerSSLOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.TrustOptions;
import io.vertx.ext.web.Router;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKeys;
import sluice.auth.FailedLogins;
import sluice.auth.ServerTls;
import sluice.auth.TlsOptions;
import sluice.auth.Update;
import sluice.engine.Engine;
import sluice.http.api.insight.IncidentRoutes;
import sluice.http.api.insight.InsightRoutes;
import sluice.http.api.insight.MetricsRoutes;
import sluice.http.api.insight.ProgressRoutes;
import sluice.http.api.insight.Reports;
import sluice.http.api.message.DeadLetterRoutes;
import sluice.http.api.message.ExplainRoutes;
import sluice.http.api.message.MessageRoutes;
import sluice.http.api.message.PublishRoutes;
import sluice.http.api.message.PullRoutes;
import sluice.http.api.message.ScheduledRoutes;
import sluice.http.api.queue.GroupRoutes;
import sluice.http.api.queue.LimitRoutes;
import sluice.http.api.queue.QueueRoutes;
import sluice.http.api.server.AuditRoutes;
import sluice.http.api.server.BackupRoutes;
import sluice.http.api.server.BanRoutes;
import sluice.http.api.server.ClientRoutes;
import sluice.http.api.server.Management;
import sluice.http.api.server.ServerRoutes;
import sluice.http.auth.KeyCheck;
import sluice.http.auth.SignIns;
import sluice.http.cluster.ClusterRoutes;
import sluice.http.cluster.ForwardedCalls;
import sluice.http.connector.ConnectorRoutes;
import sluice.http.connector.Connectors;
import sluice.http.connector.WebhookIntake;
import sluice.http.dashboard.Dashboard;
import sluice.http.rest.ArrivalDeadline;
import sluice.http.rest.Bodies;
import sluice.http.rest.Call;
import sluice.http.rest.OpenApi;
import sluice.http.rest.PipelineMemory;
import sluice.http.rest.Pipelines;
import sluice.http.rest.Route;
import sluice.insight.Insight;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/** The HTTP server: its socket, its limits on connections, and the table of routes. */
public final class HttpApi implements AutoCloseable {

    private static final Duration STOP_GRACE = Duration.ofSeconds(2);

    private final HttpSettings settings;
    private final KeyCheck keyCheck;
    private final Vertx vertx;
    private final Router router;
    private final MemoryPool pipelined;
    private final WebhookIntake.Factory webhook;
    private final HttpServer server;
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);
    private final ForwardedCalls forwarded;
    private volatile ServerTls.@Nullable Validity certificate;
    private int connections;

    private HttpApi(
            HttpSettings settings,
            List<Route> routes,
            KeyCheck keyCheck,
            Connectors connectors,
            ForwardedCalls forwarded,
            MemoryBudget memory) {
        this.settings = settings;
        this.forwarded = forwarded;
        this.keyCheck = keyCheck;
        pipelined = memory.pool(MemoryUse.PIPELINES);
        webhook = new WebhookIntake.Factory(connectors, settings.maxBodyBytes(), memory);
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(1)
                .setWorkerPoolSize(1)
                .setInternalBlockingPoolSize(1)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        router = new Routing(keyCheck, new Bodies(settings.maxBodyBytes(), memory), memory).router(vertx, routes);
        new Dashboard(keyCheck).mount(router);
        try {
            server = listen(vertx.createHttpServer(options()));
        } catch (Refusal refusal) {
            vertx.close().await();
            throw refusal;
        }
    }

    /**
     * @param insight asked only while {@link Management#leads}
     * @throws Refusal if the address cannot be used
     */
    public static HttpApi start(
            HttpSettings settings,
            Engine engine,
            Supplier<Insight> insight,
            ApiKeys keys,
            Connectors connectors,
            Management management) {
        String node = "sluice@" + settings.host();
        Reports reports = new Reports();
        ForwardedCalls forwarded = new ForwardedCalls(management::leads);
        ClusterRoutes cluster = new ClusterRoutes(engine.shards(), forwarded);
        ServerRoutes server = new ServerRoutes(engine, node, management);
        Stream<List<Route>> once = Stream.of(
                new QueueRoutes(engine).routes(),
                new GroupRoutes(engine).routes(),
                new LimitRoutes(engine).routes(),
                new ProgressRoutes(engine, insight, reports).routes(),
                new InsightRoutes(engine, insight, reports).routes(),
                new IncidentRoutes(engine, insight).routes(),
                new MetricsRoutes(insight, connectors, reports).routes(),
                new BackupRoutes(engine).routes(),
                List.of(server.reloadRoute()));
        Stream<List<Route>> byCatalog = Stream.of(
                new PullRoutes(engine, keys).routes(),
                new DeadLetterRoutes(engine, settings.maxMessageBytes()).routes(),
                new MessageRoutes(engine).routes(),
                new ExplainRoutes(engine, settings.maxMessageBytes()).routes());
        Stream<List<Route>> anywhere = Stream.of(
                new PublishRoutes(engine, keys, settings.maxMessageBytes()).routes(),
                new ScheduledRoutes(engine.scheduled()).routes(),
                new ClientRoutes(engine.clients(), node).routes(),
                new BanRoutes(engine).routes(),
                new AuditRoutes(engine).routes(),
                new ConnectorRoutes(connectors).routes(),
                server.routes());
        List<Route> routes = Stream.of(
                        once.flatMap(List::stream).map(cluster::repeatingReads).map(cluster::onFirstShardsOwner),
                        byCatalog
                                .flatMap(List::stream)
                                .map(cluster::repeatingReads)
                                .map(cluster::onAnyNode),
                        anywhere.flatMap(List::stream).map(cluster::repeatingReads))
                .flatMap(each -> each)
                .toList();
        KeyCheck keyCheck = new KeyCheck(
                keys,
                new SignIns(keys, engine, management.clusterId()),
                engine.settings().monotonic());
        HttpApi api =
                new HttpApi(settings, OpenApi.withDocument(routes), keyCheck, connectors, forwarded, engine.memory());
        forwarded.start(engine.shards(), api.vertx.getOrCreateContext());
        return api;
    }

    private HttpServerOptions options() {
        HttpServerOptions options = new HttpServerOptions()
                .setIdleTimeout(Call.IDLE_SECONDS)
                .setHttp2ClearTextEnabled(false)
                // The handler for these closes a connection that has more than 128 pipelined requests.
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setUseSemicolonAsQueryParamDelimiter(false)
                .setMaxInitialLineLength(Routing.MAX_HEAD_BYTES)
                .setMaxHeaderSize(Routing.MAX_HEAD_BYTES);
        ServerTls files = settings.tls();
        if (files != null) {
            // Vert.x creates the options only once one of them is set.
            configure(options.setSsl(true).setUseAlpn(false).getSslOptions(), files);
            certificate = files.validity();
        }
        return options;
    }

    private static void configure(ServerSSLOptions options, ServerTls files) {
        TlsOptions tls = files.options();
        options.setEnabledSecureTransportProtocols(Set.copyOf(tls.protocols()))
                .setKeyCertOptions(KeyCertOptions.wrap(files.identity()));
        if (files.clientAuthorities() != null) {
            options.setClientAuth(tls.failIfNoPeerCert() ? ClientAuth.REQUIRED : ClientAuth.REQUEST)
                    .setTrustOptions(TrustOptions.wrap(files.clientAuthorities()));
        }
    }

    /** The update is for the connections that come after it. Turning TLS on or off takes a restart. */
    public Update prepareTls(@Nullable ServerTls files) {
        if (files == null || settings.tls() == null) {
            return Update.of(() -> {});
        }

        ServerSSLOptions options = new ServerSSLOptions();
        configure(options, files);
        return Update.of(() -> {
            server.updateSSLOptions(options, true).await();
            certificate = files.validity();
        });
    }

    public Stream<ServerTls.Validity> certificates() {
        return Stream.ofNullable(certificate);
    }

    private HttpServer listen(HttpServer unbound) {

        Handler<HttpServerRequest> requests = webhook.before(router);
        try {
            return unbound.connectionHandler(this::admit)
                    .exceptionHandler(this::connectionFailed)
                    .invalidRequestHandler(Routing::refuseMalformed)
                    .requestHandler(request -> Routing.whenWritable(request, requests))
                    .listen(SocketAddress.inetSocketAddress(settings.address()))
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw settings.cannotListen(
                    String.valueOf(requireNonNull(e.getCause()).getMessage()));
        }
    }

    private void admit(HttpConnection connection) {
        ChannelPipeline pipeline = Pipelines.vertxHandlerOf(connection).pipeline();
        connection.closeHandler(closed -> connections--).exceptionHandler(this::connectionFailed);
        webhook.watch(connection);
        // After the webhook's handler, which charges its own bodies.
        pipeline.addBefore(
                Pipelines.vertxHandlerOf(connection).name(),
                null,
                new PipelineMemory(pipeline.channel(), pipelined, log));
        ArrivalDeadline.watch(pipeline, settings.headerTimeoutMs());
        if (++connections > settings.maxConnections()) {
            log.warn(
                    "http_connection_refused",
                    () -> "There are already " + settings.maxConnections() + " connections (http.max_connections).");
            connection.close();
        }
    }

    private void connectionFailed(Throwable failure) {
        if (failure instanceof SSLException) {
            log.warn("http_tls_failed", () -> failure.getClass().getSimpleName());
        }
    }

    /** Sets how many wrong keys an address may try. Safe on any thread. */
    public void limitFailedLogins(FailedLogins.Limit limit) {
        keyCheck.limitFailures(limit);
    }

    public int port() {
        return server.actualPort();
    }

    /** Without a path. */
    public String url() {
        return settings.url(port());
    }

    /** Signs in to the dashboard as an administrator, once and within 10 minutes. Null if there is no such key. */
    public @Nullable String signInPath() {
        String token = keyCheck.openLink();
        return token == null ? null : "/#/sign-in/" + token;
    }

    /** Blocks for a moment, for the calls that were forwarded here while this node led. */
    public void finishForwardedCalls() {
        forwarded.finish(STOP_GRACE);
    }

    Router router() {
        return router;
    }

    /** Ends waiting pulls, and gives other requests a moment to be answered. */
    @Override
    public void close() {
        server.shutdown(STOP_GRACE).await();
        vertx.close().await();
    }
}
