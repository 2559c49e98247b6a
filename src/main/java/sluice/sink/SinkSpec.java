package sluice.sink;

import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import sluice.queue.spec.Names;
import sluice.setting.Fields;
import sluice.sink.http.HttpDestination;
import sluice.sink.influx.InfluxDestination;
import sluice.sink.kafka.KafkaDestination;
import sluice.sink.mqtt.MqttDestination;
import sluice.sink.redis.RedisDestination;
import sluice.sink.sql.SqlDestination;

/** One sink's settings. */
final class SinkSpec {
    enum Type {
        HTTP,
        SQL,
        MQTT,
        KAFKA,
        REDIS_STREAM,
        INFLUXDB
    }

    final String name;
    final Type type;
    final Timeouts timeouts;
    final ZoneId zone;
    final Destination destination;
    private final List<Object> readFrom;

    private SinkSpec(Fields sinks, String name, Path baseDir, ZoneId zone) {
        Fields in = sinks.object(name);
        this.name = name;
        this.zone = zone;
        type = in.parsed("type", word -> Fields.constant(Type.class, word));
        timeouts = Timeouts.parse(in);
        destination = switch (type) {
            case HTTP -> HttpDestination.parse(in, baseDir);
            case SQL -> SqlDestination.parse(in, zone);
            case MQTT -> MqttDestination.parse(in, baseDir);
            case KAFKA -> KafkaDestination.parse(in);
            case REDIS_STREAM -> RedisDestination.parse(in, baseDir);
            case INFLUXDB -> InfluxDestination.parse(in, baseDir);
        };
        in.finish();
        readFrom = List.of(sinks.raw(name), baseDir, zone);
    }

    static SinkSpec parse(Fields sinks, String name, Path baseDir, ZoneId zone) {
        try {
            Names.check(name);
        } catch (IllegalArgumentException e) {
            throw sinks.bad(name, String.valueOf(e.getMessage()));
        }
        if (name.equalsIgnoreCase("none")) {
            throw sinks.bad(name, "a group's sink = none means no sink. Choose another name.");
        }
        return new SinkSpec(sinks, name, baseDir, zone);
    }

    boolean sameAs(SinkSpec other) {
        return readFrom.equals(other.readFrom);
    }
}
