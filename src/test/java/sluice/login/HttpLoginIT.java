package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.auth.Authenticator.Verdict.ACCEPTED;
import static sluice.auth.Authenticator.Verdict.BAD_CREDENTIALS;
import static sluice.auth.Authenticator.Verdict.UNAVAILABLE;

import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.auth.Authenticator;

/** Logins by an HTTP service and by a JWKS endpoint, which this test serves. */
class HttpLoginIT extends LoginScenario {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final HttpServer service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final String url = "http://127.0.0.1:" + service.getAddress().getPort();
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    private volatile int status = 200;
    private volatile String answer = "{'result':'allow'}";

    HttpLoginIT() throws IOException {
        service.setExecutor(threads);
        service.createContext("/", exchange -> {
            try (exchange) {
                requests.add(exchange.getRequestURI() + " "
                        + exchange.getRequestHeaders().getOrDefault("x-user", List.of()) + " "
                        + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                gate.join();
                byte[] body = answer.replace('\'', '"').getBytes(UTF_8);
                exchange.sendResponseHeaders(status, status == 204 ? -1 : body.length);
                if (status != 204) {
                    exchange.getResponseBody().write(body);
                }
            }
        });
        service.start();
    }

    @AfterEach
    void stopService() {
        gate.complete(null);
        service.stop(0);
        threads.shutdown();
    }

    private void useService(String more) {
        use(
                "auth.failed_logins.max = 3, auth.no_match = deny\nauthentication = [{mechanism = password_based, backend = http, url = \""
                        + url + "/auth/${username}\", body.password = \"${password}\"\n" + more
                        + "}, {mechanism = jwt, algorithm = hmac-based, secret = s}]");
    }

    @Test
    void valuesAreEncodedForTheirPlace() {
        useService("");
        login("a/b?c=${password}", "\",\"x\":\"密");
        useService("method = get, headers.x-user = \"${username}\"");
        login("a b", "&x=1");
        assertThat(login("a\r\nx-admin: 1", "p")).isEqualTo(BAD_CREDENTIALS);
        assertThat(login("..", "p")).isEqualTo(BAD_CREDENTIALS);
        useService("headers.Content-Type = \"application/x-www-form-urlencoded\"");
        login("a", "&x=1");
        assertThat(requests)
                .containsExactly(
                        "/auth/a%2Fb%3Fc%3D%24%7Bpassword%7D [] {\"password\":\"\\\",\\\"x\\\":\\\"密\"}",
                        "/auth/a%20b?password=%26x%3D1 [a b] ", "/auth/a [] password=%26x%3D1");
    }

    /** The password is a token that the next authenticator would take. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            200 | {'result':'allow'}                  | http
            204 | ``                                  | http
            200 | {'result':'ignore'}                 | jwt
            403 | {'result':'allow'}                  | jwt
            200 | {'result':'deny'}                   | BAD_CREDENTIALS
            200 | {'result':'allow','expire_at':1000} | BAD_CREDENTIALS
            200 | {'result':'allow','acl':[{}]}       | BAD_CREDENTIALS
            200 | OK                                  | UNAVAILABLE
            302 | {'result':'allow'}                  | UNAVAILABLE
            500 | {'result':'allow'}                  | UNAVAILABLE
            """)
    void theAnswerDecides(int code, String body, String outcome) {
        useService("");
        status = code;
        answer = body;
        Authenticator.Admission admission = begin("ann", Tokens.hmac("s", "{}")).join();
        assertThat(
                        admission.principal() == null
                                ? admission.verdict().name()
                                : admission.principal().source())
                .startsWith(outcome);
    }

    @Test
    void anAnswerGrantsRulesAndAnExpiry() {
        useService("");
        answer =
                "{'result':'allow','expire_at':2000,'acl':[{'permission':'allow','action':'all','topic':'u/${username}'}]}";
        assertThat(Stream.of("u/ann", "u/bob").filter(rights("ann", "p")::mayPublish))
                .containsExactly("u/ann");
        assertThat(requireNonNull(begin("ann", "p").join().principal()).expiresAtMs())
                .isEqualTo(2_000_000);
    }

    @Test
    void aServiceThatHangsTurnsLoginsAwayAndCountsNoFailure() {
        useService("pool_size = 1, request_timeout = 500ms");
        gate = new CompletableFuture<>();
        List<CompletableFuture<Authenticator.Admission>> storm =
                IntStream.range(0, 1000).mapToObj(i -> begin("ann", "p" + i)).toList();
        assertThat(storm).allMatch(login -> login.join().verdict() == UNAVAILABLE);
        assertThat(requests).hasSizeLessThan(10);
        assertThat(status().error()).contains("no answer");
        assertThat(status().unavailable()).isEqualTo(1000);

        useService("pool_size = 1, request_timeout = 500ms");
        gate.complete(null);
        await().atMost(Duration.ofSeconds(30)).until(() -> login("ann", "p") == ACCEPTED);
        assertThat(status().error()).isNull();
    }

    @Test
    void keysAreFetchedOnceAndAgainForANewOneAndOutlastAnOutage() throws Exception {
        ECKey first = new ECKeyGenerator(Curve.P_256).keyID("1").generate();
        ECKey second = new ECKeyGenerator(Curve.P_256).keyID("2").generate();
        String jwks = "authentication = [{mechanism = jwt, use_jwks = true, endpoint = \"" + url + "/keys\"}]";
        answer = new JWKSet(first).toString();
        use(jwks);
        for (int i = 0; i < 3; i++) {
            assertThat(login("", Tokens.signed(first.toPrivateKey(), "1"))).isEqualTo(ACCEPTED);
        }
        assertThat(login("", Tokens.signed(second.toPrivateKey(), "1"))).isEqualTo(BAD_CREDENTIALS);
        assertThat(login("", Tokens.hmac(answer, "{}"))).isEqualTo(BAD_CREDENTIALS);
        assertThat(requests).hasSize(1);

        answer = new JWKSet(List.of(first, second)).toString();
        assertThat(login("", Tokens.signed(second.toPrivateKey(), "2"))).isEqualTo(ACCEPTED);
        assertThat(check(settings(jwks))).endsWith("2");

        use(jwks.replace("true", "true, pool_size = 1"));
        assertThat(login("", Tokens.signed(first.toPrivateKey(), "1"))).isEqualTo(ACCEPTED);
        status = 503;
        assertThat(login("", Tokens.signed(second.toPrivateKey(), "3"))).isEqualTo(UNAVAILABLE);
        assertThat(status().error()).contains("503");
        assertThat(login("", Tokens.signed(first.toPrivateKey(), "1"))).isEqualTo(ACCEPTED);
    }
}
