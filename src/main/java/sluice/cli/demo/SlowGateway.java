package sluice.cli.demo;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import sluice.queue.delivery.Outcome;

/** A gateway slows down whatever its load, so the cure is more calls at once. */
final class SlowGateway implements Story {

    private static final long FIRST_PHONE = 15_550_100_000L;

    private final boolean autopilot;

    SlowGateway(boolean autopilot) {
        this.autopilot = autopilot;
    }

    @Override
    public String name() {
        return "slow-gateway";
    }

    @Override
    public String queue() {
        return "sms";
    }

    @Override
    public long largeLag() {
        return 600;
    }

    @Override
    public String config() {
        return """
                queues.sms {
                  topic_filter = "sms/+", is_lastvalue = false, key_expression = "payload.phone"
                  groups.default { ack = explicit, prefetch = 4 }
                }
                """ + (autopilot ? "queues.sms.groups.default { deadline = 8s, autopilot = true }" : "");
    }

    @Override
    public void play(DemoClients cast, Stage stage) throws InterruptedException {
        AtomicBoolean slow = new AtomicBoolean();
        AtomicLong phone = new AtomicLong(FIRST_PHONE);
        DemoWorkers senders = cast.workers(
                        "sender", queue(), Integer.MAX_VALUE, (payload, random) -> call(slow.get(), random))
                .scaleTo(4);
        cast.devices(
                "shop",
                3,
                33,
                (shop, random) -> List.of(new Devices.Reading(
                        "sms/shop-" + shop,
                        "{\"phone\":\"" + phone.getAndIncrement() + "\",\"code\":" + random.nextInt(100_000, 1_000_000)
                                + "}")));
        stage.narrate(
                "Verification codes arrive at 33 a second. Four workers pass them to an SMS gateway in 50 ms each.");
        stage.watch(Duration.ofSeconds(10));

        stage.narrate("The gateway slows to 2 seconds a call, and some calls fail. Two workers die unnoticed.");
        slow.set(true);
        senders.scaleTo(2);
        if (autopilot) {
            stage.narrate("Nobody is at the keyboard. The group has a deadline of 8 seconds, and the autopilot is on.");
            stage.watch(Duration.ofSeconds(6));
            stage.watchRecovery();
            stage.narrate("The gateway recovers, and the two workers are restarted.");
            slow.set(false);
            senders.scaleTo(4);
            stage.watchIncidentEnd();
            stage.type("sluice incident show");
            return;
        }
        JsonNode diagnosis = stage.diagnose("slow_downstream", "consumers_lost");

        stage.offer("Run the doctor's commands, and restart the two workers?");
        stage.narrate("The gateway stays slow. The engineer does as the doctor says, and restarts the two workers.");
        diagnosis
                .at("/data/0/actions")
                .valueStream()
                .map(action -> action.path("command").asText())
                .filter(command -> command.startsWith("sluice group edit "))
                .forEach(stage::type);
        senders.scaleTo(4);
        stage.watchRecovery();
    }

    private static Downstream.Answer call(boolean slow, RandomGenerator random) {
        Downstream.Answer answer = Downstream.Answer.after(slow ? 2000 : 50, random);
        return slow && random.nextDouble() < 0.08
                ? new Downstream.Answer(answer.afterMs(), Outcome.RETRY, "HTTP 502 from the gateway")
                : answer;
    }

    @Override
    public List<String> encores() {
        return List.of("sluice trace sms --key " + (FIRST_PHONE + 400), "sluice errors sms", "sluice consumers sms");
    }
}
