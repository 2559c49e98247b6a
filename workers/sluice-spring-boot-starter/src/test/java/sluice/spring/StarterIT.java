package sluice.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.spring.ServerProcess.eventually;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.actuate.health.HealthEndpoint;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import sluice.worker.SluiceMessage;

/** One application and one server for all the tests, each of which has a queue of its own. */
class StarterIT {
    record Order(int orderId, Instant placedAt) {}

    @EnableAutoConfiguration
    static class Shop {
        final Map<String, List<Object>> seen = new ConcurrentHashMap<>();
        private final Tracer tracer;

        Shop(Tracer tracer) {
            this.tracer = tracer;
        }

        List<Object> seen(String queue) {
            return seen.computeIfAbsent(queue, name -> new CopyOnWriteArrayList<>());
        }

        @SluiceListener(
                queue = "${shop.queue}",
                concurrency = 2,
                rejectOn = ArithmeticException.class,
                busyOn = TimeoutException.class)
        void orders(Order order, SluiceMessage message) throws Exception {
            boolean first = !seen("orders").contains(order);
            seen("orders").add(order);
            if (order.orderId() == 2 && message.attempt() == 1) {
                throw new IOException("the warehouse is away");
            } else if (order.orderId() == 3) {
                throw new ArithmeticException("the total is negative");
            } else if (order.orderId() == 4 && first) {
                throw new TimeoutException();
            }
        }

        @SluiceListener(queue = "texts")
        void texts(String text, SluiceMessage message) {
            seen("texts")
                    .add(message.key() + " " + text + " "
                            + tracer.currentSpan().context().traceId());
        }

        @SluiceListener(queue = "bytes")
        void bytes(byte[] payload) {
            seen("bytes").add(payload);
        }

        @SluiceListener(queue = "batches", batchSize = 3, linger = "1h")
        void batches(List<Order> orders, List<SluiceMessage> messages) {
            seen("batches").add(orders.stream().map(Order::orderId).toList() + " of " + messages.size());
        }
    }

    private static ServerProcess server;
    private static ConfigurableApplicationContext application;
    private static SluiceTemplate sluice;
    private static Shop shop;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        StringBuilder queues = new StringBuilder();
        Stream.of("orders", "texts", "bytes", "batches", "slow")
                .forEach(name ->
                        queues.append("queues.%1$s { topic_filter = %1$s, groups.default.retry.backoff = [10ms] }\n"
                                .formatted(name)));
        server = new ServerProcess(directory, queues.toString());
        application = new SpringApplicationBuilder(Shop.class)
                .properties(Map.of(
                        "sluice.mqtt.server", server.mqtt,
                        "sluice.mqtt.username", "app",
                        "sluice.mqtt.password", ServerProcess.PASSWORD,
                        "sluice.url", server.url,
                        "sluice.api-key", ServerProcess.API_KEY,
                        "sluice.publish-timeout", "90s",
                        "shop.queue", "orders",
                        "spring.jackson.property-naming-strategy", "SNAKE_CASE",
                        "spring.jmx.enabled", "true",
                        "management.tracing.sampling.probability", "1"))
                .run();
        sluice = application.getBean(SluiceTemplate.class);
        shop = application.getBean(Shop.class);
    }

    @AfterAll
    static void stop() {
        try {
            application.close();
        } finally {
            server.kill();
        }
    }

    private static Order order(int id) {
        return new Order(id, Instant.EPOCH);
    }

    private static double count(String outcome) {
        return application
                .getBean(MeterRegistry.class)
                .get("sluice.listener.messages")
                .tags("queue", "orders", "outcome", outcome)
                .functionCounter()
                .count();
    }

    @Test
    void returningAcksAnExceptionRetriesAndAnUnmappablePayloadIsRejected() throws Exception {
        Stream.of(order(2), order(3), order(4), "{\"order_id\":1}", "{\"order_id\":\"one\"}", "null", "{} {}")
                .forEach(payload -> sluice.publish("orders", payload));
        eventually().until(() -> server.get("orders", "progress").path("lag").asInt() == 0);

        assertThat(shop.seen("orders"))
                .containsExactlyInAnyOrder(new Order(1, null), order(2), order(2), order(3), order(4), order(4));
        assertThat(server.get("orders", "dead").findValuesAsText("last_error"))
                .hasSize(4)
                .anyMatch(error -> error.equals("java.lang.ArithmeticException: the total is negative"))
                .anyMatch(error -> error.contains("cannot be mapped") && error.contains("\"one\""));
        eventually()
                .untilAsserted(() -> assertThat(
                                Stream.of("ack", "retry", "reject", "busy").map(StarterIT::count))
                        .containsExactly(3.0, 1.0, 4.0, 1.0));
        assertThat(application
                        .getBean(MeterRegistry.class)
                        .get("sluice.listener")
                        .tags("queue", "orders", "error", "none")
                        .timer()
                        .count())
                .isEqualTo(3);
    }

    @Test
    void theTemplateSendsAKeyADelayAndItsTraceOnceForEachIdempotencyKey() {
        Tracer tracer = application.getBean(Tracer.class);
        SluiceTemplate.Draft reminder =
                sluice.message("texts", "提醒").key("预订-7").delay(Duration.ofMillis(300));
        Span span = tracer.nextSpan().start();
        Tracer.SpanInScope scope = tracer.withSpan(span);
        String id;
        try (scope) {
            id = reminder.idempotencyKey("预订").publish();
        }
        assertThat(id).as("the id of a scheduled message").contains("-");
        assertThat(reminder.publish()).isEqualTo(id);
        assertThat(reminder.idempotencyKey("取消").publish()).isNotEqualTo(id);
        assertThatThrownBy(() ->
                        sluice.message("texts", "other").idempotencyKey("预订").publish())
                .hasMessageContaining("another body");

        eventually().until(() -> shop.seen("texts").size() >= 2);
        assertThat(shop.seen("texts"))
                .hasSize(2)
                .first()
                .isEqualTo("预订-7 提醒 " + span.context().traceId());
    }

    @Test
    void aMessageThatNothingTakesIsAnError() {
        assertThatThrownBy(() -> sluice.publish("ordres", "x"))
                .isInstanceOfSatisfying(
                        SluicePublishException.class,
                        e -> assertThat(e.mayBeStored()).isFalse())
                .hasMessageContaining("No queue or subscriber");
    }

    @Test
    void aBatchIsAListOfMappedPayloads() {
        Stream.of(1, 2, 3).forEach(id -> sluice.publish("batches", order(id)));
        eventually().untilAsserted(() -> assertThat(shop.seen("batches")).contains("[1, 2, 3] of 3"));
    }

    @Test
    void healthFollowsAKilledServerAndAPublishWaitsForItsReturn() throws IOException {
        HealthEndpoint health = application.getBean(HealthEndpoint.class);
        eventually().until(() -> health.healthForPath("sluice").getStatus().equals(Status.UP));
        server.kill();
        eventually().until(() -> health.healthForPath("sluice").getStatus().equals(Status.DOWN));

        byte[] payload = {0, (byte) 0xFF};
        CompletableFuture<String> id = CompletableFuture.supplyAsync(
                () -> sluice.message("bytes", payload).idempotencyKey("outage").publish());
        server.start();
        assertThat(id.join()).hasSize(32);
        eventually().untilAsserted(() -> assertThat(shop.seen("bytes")).containsExactly(payload));
        eventually().until(() -> health.healthForPath("sluice").getStatus().equals(Status.UP));
    }

    static class Slow {
        final CountDownLatch began = new CountDownLatch(1);
        final CountDownLatch mayEnd = new CountDownLatch(1);

        @SluiceListener(queue = "slow")
        void work(String text) throws InterruptedException {
            began.countDown();
            mayEnd.await();
        }
    }

    static class Hasty {
        @SluiceListener(queue = "slow")
        CompletableFuture<String> work(String text) {
            return new CompletableFuture<>();
        }
    }

    static class NoList {
        @SluiceListener(queue = "slow", batchSize = 10)
        void work(String text) {}
    }

    private static ConfigurableApplicationContext run(Class<?> listener) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.getEnvironment().merge(application.getEnvironment());
        context.register(SluiceAutoConfiguration.class, listener);
        context.refresh();
        return context;
    }

    @Test
    void closingTheApplicationFinishesTheCallThatRunsAndNoOther() throws Exception {
        ConfigurableApplicationContext context = run(Slow.class);
        Slow slow = context.getBean(Slow.class);
        Stream.of("a", "b").forEach(text -> sluice.publish("slow", text));
        assertThat(slow.began.await(90, TimeUnit.SECONDS)).isTrue();
        CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
        eventually()
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .anyMatch(thread -> thread.getName().equals("sluice-stop")
                                && thread.getState() == Thread.State.TIMED_WAITING));
        slow.mayEnd.countDown();
        closed.join();

        eventually()
                .until(() -> server.get("slow", "progress").at("/totals/acked").asInt() == 1);
        assertThat(server.get("slow", "progress").path("lag").asInt()).isOne();
    }

    @Test
    void aMethodThatCannotWorkStopsTheStart() {
        assertThatThrownBy(() -> run(Hasty.class))
                .hasMessageContaining("Hasty.work")
                .hasMessageContaining("returning acks");
        assertThatThrownBy(() -> run(NoList.class)).hasMessageContaining("must be a List");
    }
}
