package sluice.cli.demo;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import sluice.queue.delivery.Outcome;

/** A database goes away. The breaker keeps the messages' attempts, and lets the backlog back in gently. */
final class Outage implements Story {

    @Override
    public String name() {
        return "outage";
    }

    @Override
    public String queue() {
        return "payments";
    }

    @Override
    public long largeLag() {
        return 1000;
    }

    @Override
    public String config() {
        return """
                queues.payments {
                  topic_filter = "till/+/payments", is_lastvalue = false, key_expression = "payload.payment"
                  groups.default { ack = explicit, retry.max_attempts = 3, breaker.open_for = 2s }
                }
                """;
    }

    @Override
    public void play(DemoClients cast, Stage stage) throws InterruptedException {
        AtomicBoolean away = new AtomicBoolean();
        AtomicLong payment = new AtomicLong();
        cast.workers(
                        "writer",
                        queue(),
                        2,
                        (payload, random) -> away.get()
                                ? new Downstream.Answer(5, Outcome.RETRY, "database: connection refused")
                                : Downstream.Answer.after(20, random))
                .scaleTo(3);
        cast.devices(
                "till",
                5,
                50,
                (till, random) -> List.of(new Devices.Reading(
                        "till/" + till + "/payments", "{\"payment\":\"P-" + payment.incrementAndGet() + "\"}")));
        stage.narrate(
                "Payments arrive at 50 a second, and three workers write them to a database. Each gets 3 attempts.");
        stage.watch(Duration.ofSeconds(10));

        stage.narrate("The database goes away. Retries alone would use up every payment's attempts in seconds.");
        away.set(true);
        stage.diagnose("downstream_failing");

        stage.offer("Bring the database back?");
        stage.narrate("The database is back. Nobody touches Sluice: a probe gets through, and the rate ramps up.");
        away.set(false);
        stage.watchRecovery();
        stage.type("sluice dead ls payments");
    }

    @Override
    public List<String> encores() {
        return List.of("sluice errors payments", "sluice group info payments", "sluice trace payments --key P-520");
    }
}
