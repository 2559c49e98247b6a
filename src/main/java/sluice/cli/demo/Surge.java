package sluice.cli.demo;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Arrivals multiply, and doubling the workers is not enough. */
final class Surge implements Story {

    @Override
    public String name() {
        return "surge";
    }

    @Override
    public String queue() {
        return "orders";
    }

    @Override
    public long largeLag() {
        return 5000;
    }

    @Override
    public String config() {
        return """
                queues.orders {
                  topic_filter = "shop/+/orders", is_lastvalue = false, key_expression = "payload.order"
                  groups.default.ack = explicit
                }
                """;
    }

    @Override
    public void play(DemoClients cast, Stage stage) throws InterruptedException {
        AtomicLong order = new AtomicLong();
        DemoWorkers billers = cast.workers(
                        "biller", queue(), 5, (payload, random) -> Downstream.Answer.after(50, random))
                .scaleTo(1);
        Devices shops = cast.devices(
                "shop",
                5,
                70,
                (shop, random) -> List.of(new Devices.Reading(
                        "shop/" + shop + "/orders", "{\"order\":\"A-" + order.incrementAndGet() + "\"}")));
        stage.narrate("Orders arrive at 70 a second. One worker, good for 100 a second, bills them.");
        stage.watch(Duration.ofSeconds(10));

        stage.narrate("A sale begins: 500 orders a second.");
        shops.setRate(500);
        stage.watch(Duration.ofSeconds(4));
        stage.narrate("Someone doubles the workers. It does not help.");
        billers.scaleTo(2);

        billers.offerToScale(stage, stage.diagnose("producer_surge"));
        stage.watchRecovery();
    }

    @Override
    public List<String> encores() {
        return List.of(
                "sluice trace orders --key A-2000",
                "sluice consumers orders",
                "sluice plan --in-rate 500 --consumer-rate 100 --consumers 2");
    }
}
