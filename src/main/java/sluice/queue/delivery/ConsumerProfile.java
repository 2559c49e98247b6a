package sluice.queue.delivery;

/**
 * What a group needs to know of a consumer.
 *
 * @param name the client id, the puller's name or the sink's
 * @param window the most that it can hold unsettled: its Receive Maximum
 * @param maxPacketBytes the largest {@link Delivery#packetBytes} that it can take
 * @param capacity how many it says that it works on at once; 0 if it has not said
 */
public record ConsumerProfile(String name, String address, Type type, int window, int maxPacketBytes, int capacity) {
    public static final int UNLIMITED = Integer.MAX_VALUE;

    public ConsumerProfile(String name, String address, Type type, int window, int maxPacketBytes) {
        this(name, address, type, window, maxPacketBytes, 0);
    }

    public enum Type {
        MQTT,
        /** A subscription at QoS 0, whose connection acks each message as it is written. */
        MQTT_QOS0,
        PULL,
        SINK;

        /** These get no more while too much waits to be written out. */
        public boolean isMqtt() {
            return this == MQTT || this == MQTT_QOS0;
        }
    }
}
