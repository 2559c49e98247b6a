package sluice.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.source.Observe.awaitState;
import static sluice.source.Observe.eventually;
import static sluice.source.Observe.payloads;
import static sluice.source.Observe.source;
import static sluice.source.Observe.total;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.Mosquitto;
import sluice.testing.TestServer;

/** No one message stalls a source or is stored twice. Packets are written as text, one byte to a character. */
class OddMessagesIT {
    private static final int QOS_1 = 0x32;
    private static final int QOS_2 = 0x34;
    private static final int DUP = 0x08;

    @TempDir
    Path directory;

    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private TestServer server;

    OddMessagesIT() throws IOException {
        listener.setSoTimeout(30_000);
    }

    @AfterEach
    void stop() throws IOException {
        listener.close();
        server.close();
    }

    private void start(int port, String queueFields, String sourceFields) {
        server = TestServer.start(directory, """
                queues.q { topic_filter = "d/#", is_lastvalue = false, %s }
                sources.mqtt.plant { server = "127.0.0.1:%d", filters = ["d/#"], %s }
                """.formatted(queueFields, port, sourceFields));
    }

    @Test
    void aWildcardResponseTopicThroughMosquittoStopsNothing() throws IOException {
        try (Mosquitto broker = Mosquitto.start()) {
            start(broker.port(), "", "");
            awaitState(server.rest(), "plant", "up");
            try (Peer device = new Peer(new Socket(InetAddress.getLoopbackAddress(), broker.port()))) {
                device.send(0x10, text("MQTT") + "\5\2\0\0\0" + text("device"));
                device.expect(0x20);
                device.publish(QOS_1, 1, "d/a", "", "before");
                device.publish(QOS_1, 2, "d/a", "\b" + text("reply/#"), "odd");
                device.publish(QOS_1, 3, "d/a", "", "after");
                eventually(
                        () -> assertThat(total(server.rest(), "q", "enqueued")).isGreaterThanOrEqualTo(3));
            }
            assertThat(payloads(server.rest(), "q")).containsExactly("before", "odd", "after");
            assertThat(source(server.rest(), "plant").path("last_error").asText())
                    .contains("response_topic", "d/a");
        }
    }

    @Test
    void nothingElseThatMosquittoPassesOnStopsTheSource() throws IOException {
        try (Mosquitto broker = Mosquitto.start()) {
            start(broker.port(), "", "");
            awaitState(server.rest(), "plant", "up");
            try (Peer device = new Peer(new Socket(InetAddress.getLoopbackAddress(), broker.port()))) {
                device.send(0x10, text("MQTT") + "\5\2\0\0\0" + text("device"));
                device.expect(0x20);
                device.publish(QOS_1, 1, "d/a", "\b" + text("reply/+"), "wildcard");
                device.publish(QOS_1, 2, "d/a", "\1\1", "\u00FF");
                device.publish(QOS_1, 3, "d/a", ("&" + text("k") + text("v")).repeat(2000), "many properties");
                device.publish(QOS_1, 4, "d" + "/x".repeat(150), "", "too deep");
                device.publish(QOS_1, 5, "d/a", "", "x".repeat(1_500_000));
                device.publish(QOS_1, 6, "d/a", "", "after");
                eventually(
                        () -> assertThat(total(server.rest(), "q", "enqueued")).isGreaterThanOrEqualTo(3));
            }
            assertThat(payloads(server.rest(), "q")).containsExactly("wildcard", "/w==", "after");
            assertThat(source(server.rest(), "plant").path("rejected").toString())
                    .contains("\"bad_topic\":1", "\"too_large\":2");
        }
    }

    @Test
    void aMessageIsKeptWithoutItsOddProperty() throws IOException {
        List<String> odd = List.of(
                "\b" + text("reply/+"),
                "\b" + text(""),
                "\3" + text("text/\u00FF"),
                "\3" + text("a") + "\3" + text("b"),
                "&" + text("a\0") + text("b"),
                "&" + text("a") + text("\u00ED\u00A0\u0080"),
                "\1\7",
                "\13\0",
                "#\0\5",
                "~unknown",
                "\3\u007F\u007Fcut");
        start(listener.getLocalPort(), "", "");
        List<String> sent = new ArrayList<>();
        try (Peer link = accept(false)) {
            for (String property : odd) {
                sent.add("m" + sent.size());
                link.publish(
                        QOS_1, sent.size(), "d/a", "&" + text("lot") + text("7") + property, "m" + (sent.size() - 1));
                assertThat(link.expect(0x40)).isEqualTo(twoBytes(sent.size()));
            }
        }
        assertThat(Observe.drain(server.rest(), "q"))
                .allSatisfy(message ->
                        assertThat(message.path("user_properties").toString()).isEqualTo("{\"lot\":\"7\"}"))
                .extracting(message -> message.path("payload").asText())
                .isEqualTo(sent);
    }

    @Test
    void whatCanNeverBeStoredIsCountedAndAcknowledgedInOrder() throws IOException {
        List<String> topics = List.of("d/\u00E9", "d/\0", "d/#", "", "$sluice/x", "d" + "/x".repeat(200));
        start(listener.getLocalPort(), "", "");
        try (Peer link = accept(false)) {
            link.publish(QOS_1, 1, "d/a", "", "before");
            for (int i = 0; i < topics.size(); i++) {
                link.publish(QOS_1, 2 + i, topics.get(i), "", "x");
            }
            link.publish(QOS_1, 8, "d/a", "", "x".repeat(20 << 20));
            link.publish(QOS_1, 9, "d/a", "", "after");
            for (int id = 1; id <= 9; id++) {
                assertThat(link.expect(0x40)).isEqualTo(twoBytes(id));
            }
        }
        assertThat(payloads(server.rest(), "q")).containsExactly("before", "after");
        assertThat(source(server.rest(), "plant").at("/rejected/bad_topic").asInt())
                .isEqualTo(6);
        assertThat(source(server.rest(), "plant").at("/rejected/too_large").asInt())
                .isOne();
    }

    @Test
    void whatTheBrokerSendsAgainIsStoredOnce() throws IOException {
        start(
                listener.getLocalPort(),
                "limits { max_shard_message_count = 2, max_shard_message_bytes = 1000, overflow = reject_new }",
                "qos = 2");
        try (Peer link = accept(false)) {
            link.publish(QOS_2, 1, "d/a", "", "a".repeat(600));
            link.expect(0x50);
            // The second finds no room, so the third is stored and cannot be acknowledged before it.
            link.write(publishing(QOS_1, 2, "d/a", "", "b".repeat(600))
                    + publishing(QOS_1, 3, "d/a", "", "c")
                    + publishing(QOS_1 | DUP, 3, "d/a", "", "c"));
            awaitState(server.rest(), "plant", "blocked");
        }
        try (Peer link = accept(true)) {
            List<String> seen = new ArrayList<>(payloads(server.rest(), "q"));
            link.publish(QOS_2 | DUP, 1, "d/a", "", "a".repeat(600));
            link.publish(QOS_1 | DUP, 2, "d/a", "", "b".repeat(600));
            link.publish(QOS_1 | DUP, 3, "d/a", "", "c");
            link.expect(0x50);
            link.expect(0x40);
            link.expect(0x40);
            link.send(0x62, twoBytes(1));
            link.expect(0x70);
            seen.addAll(payloads(server.rest(), "q"));
            link.publish(QOS_1, 3, "d/a", "", "c");
            link.expect(0x40);
            seen.addAll(payloads(server.rest(), "q"));
            assertThat(seen).containsExactlyInAnyOrder("a".repeat(600), "b".repeat(600), "c", "c");
        }
    }

    @Test
    void aBrokerThatFallsSilentIsPingedAndThenLeft() throws IOException {
        start(listener.getLocalPort(), "", "keepalive = 1s");
        try (Peer link = accept(false)) {
            link.expect(0xC0);
            accept(true).close();
        }
    }

    private Peer accept(boolean sessionPresent) throws IOException {
        Peer link = new Peer(listener.accept());
        link.expect(0x10);
        link.send(0x20, (sessionPresent ? "\1" : "\0") + "\0\0");
        link.send(0x90, link.expect(0x82).substring(0, 2) + "\0\1");
        return link;
    }

    private static String twoBytes(int number) {
        return "" + (char) (number >> 8) + (char) (number & 0xFF);
    }

    private static String text(String bytes) {
        return twoBytes(bytes.length()) + bytes;
    }

    private static String withLength(String bytes) {
        StringBuilder length = new StringBuilder();
        int rest = bytes.length();
        for (; rest >= 0x80; rest >>= 7) {
            length.append((char) ((rest & 0x7F) | 0x80));
        }
        return length.append((char) rest) + bytes;
    }

    private static String publishing(int firstByte, int id, String topic, String properties, String payload) {
        return (char) firstByte + withLength(text(topic) + twoBytes(id) + withLength(properties) + payload);
    }

    private record Peer(Socket socket) implements AutoCloseable {
        void write(String bytes) throws IOException {
            socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        }

        void send(int firstByte, String body) throws IOException {
            write((char) firstByte + withLength(body));
        }

        void publish(int firstByte, int id, String topic, String properties, String payload) throws IOException {
            write(publishing(firstByte, id, topic, properties, payload));
        }

        /** The body of the next packet, which is short. */
        String expect(int firstByte) throws IOException {
            socket.setSoTimeout(20_000);
            DataInputStream in = new DataInputStream(socket.getInputStream());
            assertThat(in.readUnsignedByte()).isEqualTo(firstByte);
            return new String(in.readNBytes(in.readUnsignedByte()), ISO_8859_1);
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
