package sluice.mqtt.wire;

/**
 * What a client has said it can read.
 *
 * @param level 3, 4 or 5 for MQTT 3.1, 3.1.1 and 5
 * @param maxPacketBytes {@link Integer#MAX_VALUE} without a limit
 * @param wantsReasons whether acknowledgements may carry a Reason String
 * @param workerCapacity how many messages the worker library works on at once; 0 for any other client
 * @param prefetch the most that a group may send it. A worker states this apart from its Receive Maximum, since each part of a
 *     queue may send that many, and it could not renew the lease of one that waited in the connection
 */
public record Peer(
        int level,
        int receiveMaximum,
        int maxPacketBytes,
        int maxAliases,
        boolean wantsReasons,
        int workerCapacity,
        int prefetch) {
    private static final int DEFAULT_RECEIVE_MAXIMUM = 65_535;

    /** For a client whose CONNECT could not be read. */
    public static Peer ofLevel(int level) {
        return new Peer(level, DEFAULT_RECEIVE_MAXIMUM, Integer.MAX_VALUE, 0, true, 0, DEFAULT_RECEIVE_MAXIMUM);
    }

    public static Peer of(Packet.Connect connect, int maxAliases) {
        Properties asked = connect.properties();
        int receiveMaximum = (int) asked.number(Property.RECEIVE_MAXIMUM, DEFAULT_RECEIVE_MAXIMUM);
        return new Peer(
                connect.level(),
                receiveMaximum,
                (int) Math.min(Integer.MAX_VALUE, asked.number(Property.MAXIMUM_PACKET_SIZE, Integer.MAX_VALUE)),
                (int) Math.min(maxAliases, asked.number(Property.TOPIC_ALIAS_MAXIMUM, 0)),
                asked.number(Property.REQUEST_PROBLEM_INFORMATION, 1) == 1,
                // A group measures a delivery without a worker's properties, so it could not hold them to a packet
                // size.
                asked.has(Property.MAXIMUM_PACKET_SIZE) ? 0 : asked.userNumber("sluice-worker", 0),
                Math.min(receiveMaximum, asked.userNumber("sluice-prefetch", receiveMaximum)));
    }

    /** The worker library takes payloads raw, and is told each key, lease and way to settle. */
    public boolean isWorker() {
        return workerCapacity > 0;
    }

    public boolean isMqtt5() {
        return level == 5;
    }
}
