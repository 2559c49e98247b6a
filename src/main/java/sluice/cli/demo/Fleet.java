package sluice.cli.demo;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import sluice.setting.Json;

/** Meters that repeat themselves, reboot and keep bad time, in front of a database that slows down. */
final class Fleet implements Story {

    private static final int METERS = 20;
    private static final int REBOOTING = 7;
    private static final int LATE = 3;
    private static final long LATE_BY_MS = 15 * 60_000;

    private static final class Meters implements Devices.Script {
        private final long[] sequences = new long[METERS + 1];
        private volatile boolean troubled;
        private boolean rebooted;

        @Override
        public List<Devices.Reading> next(int meter, RandomGenerator random) {
            if (troubled && !rebooted) {
                rebooted = true;
                sequences[REBOOTING] = 0;
            }
            String device = "meter-" + meter;
            ObjectNode payload = Json.object()
                    .put("device_id", device)
                    .put("seq", ++sequences[meter])
                    .put("ts_ms", System.currentTimeMillis() - (troubled && meter == LATE ? LATE_BY_MS : 0));
            payload.putObject("data").put("temperature", random.nextInt(150, 250) / 10.0);
            Devices.Reading reading = new Devices.Reading("device/" + device + "/telemetry", payload.toString());
            return random.nextInt(20) == 0 ? List.of(reading, reading) : List.of(reading);
        }
    }

    @Override
    public String name() {
        return "fleet";
    }

    @Override
    public String queue() {
        return "telemetry";
    }

    @Override
    public long largeLag() {
        return 1000;
    }

    @Override
    public String config() {
        return """
                queues.telemetry {
                  topic_filter = "device/+/telemetry", is_lastvalue = false
                  key_expression = "payload.device_id", time_expression = "payload.ts_ms", dedupe.window = 24h
                  groups.default { ack = explicit, ttl = 10m }
                }
                """;
    }

    @Override
    public void play(DemoClients cast, Stage stage) throws InterruptedException {
        Meters meters = new Meters();
        DemoWorkers writers = cast.workers(
                        "writer",
                        queue(),
                        8,
                        (payload, random) -> Downstream.Answer.after(meters.troubled ? 400 : 40, random))
                .scaleTo(2);
        cast.devices("meter", METERS, 100, meters);
        stage.narrate(
                "Twenty meters send 100 readings a second, one in twenty of them twice. Two workers store each once.");
        stage.watch(Duration.ofSeconds(10));

        stage.narrate(
                "The database slows tenfold. meter-7 reboots and counts from 1 again; meter-3's clock falls 15 minutes behind.");
        meters.troubled = true;
        writers.offerToScale(stage, stage.diagnose("slow_downstream", "id_conflicts", "clock_skew"));
        stage.watchRecovery();

        stage.narrate("meter-7 used the number 1 twice. The readings differ, so both were kept.");
        stage.type("sluice trace telemetry --id meter-7:1");
    }

    @Override
    public List<String> encores() {
        return List.of(
                "sluice queue info telemetry",
                "sluice peek telemetry --status expired",
                "sluice explain device/meter-7/Telemetry");
    }
}
