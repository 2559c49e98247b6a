package sluice.cli.connect;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The option that chooses an MQTT quality of service. */
public final class QosOption {
    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(
            names = {"-q", "--qos"},
            paramLabel = "N",
            defaultValue = "1",
            description = "0, 1 (the default) or 2.")
    private int qos;

    public MqttQos level() {
        MqttQos level = MqttQos.fromCode(qos);
        if (level == null) {
            throw new ParameterException(command.commandLine(), "--qos must be 0, 1 or 2.");
        }
        return level;
    }
}
