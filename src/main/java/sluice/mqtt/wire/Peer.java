package sluice.mqtt.wire;

/**
 * What a client has said it can read.
 *
 * @param level 3, 4 or 5 for MQTT 3.1, 3.1.1 and 5
 * @param maxPacketBytes {@link Integer#MAX_VALUE} without a limit
 * @param wantsReasons whether acknowledgements may carry a Reason String
 * @param worker whether it is the worker library, which takes payloads raw and is told each key, lease and way to settle
 */
public record Peer(
        int level, int receiveMaximum, int maxPacketBytes, int maxAliases, boolean wantsReasons, boolean worker) {
    private static final int DEFAULT_RECEIVE_MAXIMUM = 65_535;

    /** For a client whose CONNECT could not be read. */
    public static Peer ofLevel(int level) {
        return new Peer(level, DEFAULT_RECEIVE_MAXIMUM, Integer.MAX_VALUE, 0, true, false);
    }

    public static Peer of(Packet.Connect connect, int maxAliases) {
        Properties asked = connect.properties();
        return new Peer(
                connect.level(),
                (int) asked.number(Property.RECEIVE_MAXIMUM, DEFAULT_RECEIVE_MAXIMUM),
                (int) Math.min(Integer.MAX_VALUE, asked.number(Property.MAXIMUM_PACKET_SIZE, Integer.MAX_VALUE)),
                (int) Math.min(maxAliases, asked.number(Property.TOPIC_ALIAS_MAXIMUM, 0)),
                asked.number(Property.REQUEST_PROBLEM_INFORMATION, 1) == 1,
                // A group measures a delivery without a worker's properties, so it could not hold them to a packet
                // size.
                asked.hasUserProperty("sluice-worker") && !asked.has(Property.MAXIMUM_PACKET_SIZE));
    }

    public boolean isMqtt5() {
        return level == 5;
    }
}
