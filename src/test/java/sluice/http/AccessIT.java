package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import sluice.auth.FailedLogins;
import sluice.http.rest.OpenApi;
import sluice.http.rest.Route;

class AccessIT extends ApiScenario {
    private record Operation(String method, String path) {
        boolean isOpen() {
            return path.equals("/status") || path.equals(OpenApi.PATH);
        }

        boolean publishes() {
            return path.startsWith("/publish");
        }
    }

    /** Every operation under the prefix, aimed at a queue that does not exist. */
    private List<Operation> operations() {
        return api.get(OpenApi.PATH)
                .ok()
                .path("paths")
                .propertyStream()
                .filter(path -> path.getKey().startsWith(Route.API))
                .flatMap(path -> path.getValue()
                        .propertyStream()
                        .map(method -> new Operation(
                                method.getKey().toUpperCase(Locale.ROOT),
                                path.getKey().substring(Route.API.length()).replaceAll("[{}]", ""))))
                .toList();
    }

    private void assertAllowsOnly(String key, Predicate<Operation> allowed) {
        assertThat(operations()).hasSizeGreaterThan(40).allSatisfy(operation -> {
            TestApi.Answer answer = api.as(key + ":pw", operation.method(), operation.path(), "");
            if (operation.isOpen() || allowed.test(operation)) {
                assertThat(answer.status()).as(answer.text()).isIn(200, 400, 404);
            } else {
                answer.refused(403, "UNAUTHORIZED_ROLE", "the route needs");
            }
        });
    }

    @Test
    void eachRoleReachesItsOwnRoutesAndNoOthers() {
        assertAllowsOnly("ops", operation -> true);
        assertAllowsOnly(
                "viewer",
                operation ->
                        operation.method().equals("GET") || operation.path().matches("/(explain|expression)"));
        assertAllowsOnly("publisher", Operation::publishes);
        assertAllowsOnly("consumer", operation -> operation.path().matches(".*/(pull|settle)"));
    }

    @Test
    void scopesNarrowARole() {
        assertAllowsOnly("only-publish", Operation::publishes);
        assertAllowsOnly(
                "only-connections",
                operation -> !operation.path().matches("/(publish.*|audit|incidents/id|reload|backup|cluster.*)"));
    }

    @Test
    void everyRouteButStatusAndTheDocumentNeedsAKey() {
        assertThat(operations()).allSatisfy(operation -> {
            TestApi.Answer answer = api.send(api.raw(Route.API + operation.path())
                    .method(operation.method(), HttpRequest.BodyPublishers.noBody()));
            if (operation.isOpen()) {
                assertThat(answer.status()).isEqualTo(200);
            } else {
                answer.refused(401, "AUTHORIZATION_HEADER_ERROR", "no Authorization header");
                assertThat(answer.header("WWW-Authenticate")).startsWith("Basic ");
            }
        });
    }

    @Test
    void wrongOrMalformedCredentialsAreRefusedAndNeverEchoed() {
        for (String credentials : List.of("key:hunter2", "nobody:hunter2", "key:secret:hunter2", "key:")) {
            TestApi.Answer answer = api.as(credentials, "GET", "/queues", "");
            answer.refused(401, "BAD_API_KEY_OR_SECRET", "wrong");
            assertThat(answer.text()).doesNotContain("hunter2");
        }
        for (String header : List.of("Bearer token", "Basic", "Basic !!!", "Basic a", TestApi.basic("no colon"))) {
            api.send(api.raw("/api/v5/queues").header("Authorization", header))
                    .refused(401, "AUTHORIZATION_HEADER_ERROR", "key:secret");
        }
        api.send(api.raw("/api/v5/queues").header("Authorization", "basic a2V5OnNlY3JldA=="))
                .ok();
    }

    @Test
    void anAddressThatKeepsGuessingIsHeldOffUntilItsWindowEnds() {
        api.http.limitFailedLogins(new FailedLogins.Limit(3, 10_000));
        for (int guess = 0; guess < 3; guess++) {
            api.as("key:guess" + guess, "GET", "/queues", "").expect(401);
        }
        api.get("/queues").refused(429, "TOO_MANY_REQUESTS", "wrong API keys");
        api.advance("10s");
        api.get("/queues").ok();
    }
}
