package sluice.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Base64;

/** A blocking MQTT 3.1.1 client. It reads only when told to, so it can stall, and thousands of it cost little. */
final class PlainClient implements AutoCloseable {
    private static final int RECEIVE_BUFFER_BYTES = 128 << 10;

    private final Socket socket = new Socket();
    private final DataInputStream in;

    /** With a small receive buffer, so that the kernel does not hide a client that has stopped reading. */
    PlainClient(int port) {
        try {
            socket.setReceiveBufferSize(RECEIVE_BUFFER_BYTES);

            socket.setTcpNoDelay(true);
            socket.setSoTimeout((int) Mqtt.PATIENCE.toMillis());
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static PlainClient connect(int port, String clientId, boolean persistent) {
        PlainClient client = new PlainClient(port);
        client.send(header(0x10, 0, text("MQTT"), new byte[] {4, (byte) (persistent ? 0 : 2), 0, 0}, text(clientId)));
        assertThat(client.expect(0x20)[1]).as("the CONNACK's code").isZero();
        return client;
    }

    /** Gives the code of the CONNACK. */
    int connectWithWill(int willBytes) {
        send(header(
                0x10, 0, text("MQTT"), new byte[] {4, 6, 0, 0}, text(""), text("will"), text("w".repeat(willBytes))));
        return expect(0x20)[1];
    }

    /** Upgrades, connects and publishes at QoS 0, each packet in a frame of its own. */
    void publishOverWebSocket(String topic, byte[] payload, int length) {
        send("""
                GET /mqtt HTTP/1.1\r
                Host: localhost\r
                Connection: Upgrade\r
                Upgrade: websocket\r
                Sec-WebSocket-Version: 13\r
                Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r
                \r
                """.getBytes(UTF_8));
        try {
            assertThat(in.readNBytes(12)).asString().isEqualTo("HTTP/1.1 101");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        byte[] connect = header(0x10, 0, text("MQTT"), new byte[] {4, 2, 0, 0}, text(""));
        // A mask of zeros leaves the bytes as they are.
        send(ByteBuffer.allocate(6 + connect.length)
                .put((byte) 0x82)
                .put((byte) (0x80 | connect.length))
                .putInt(0)
                .put(connect)
                .array());
        byte[] publish = header(0x30, length, text(topic));
        send(ByteBuffer.allocate(14 + publish.length)
                .putShort((short) 0x82FF)
                .putLong((long) publish.length + length)
                .putInt(0)
                .put(publish)
                .array());
        send(payload, 0, length);
    }

    /** At QoS 1. The SUBACK comes before any message. */
    PlainClient subscribe(String filter) {
        send(header(0x82, 0, new byte[] {0, 1}, text(filter), new byte[] {1}));
        assertThat(expect(0x90)[2]).as("the QoS granted for " + filter).isOne();
        return this;
    }

    /** Repeats a filter of one letter, and does not wait for the SUBACK. */
    void beginManySubscriptions(int filters) {
        send(header(0x82, 4 * filters, new byte[] {0, 1}));
        send("\0\1a\1".repeat(filters).getBytes(UTF_8));
    }

    /** At QoS 1; returns once it is acknowledged. */
    void publish(String topic, byte[] payload, boolean retain) {
        beginPublish(topic, payload.length, retain);
        send(payload);
        awaitPuback();
    }

    void beginPublish(String topic, int payloadBytes, boolean retain) {
        send(header(retain ? 0x33 : 0x32, payloadBytes, text(topic), new byte[] {0, 1}));
    }

    void awaitPuback() {
        expect(0x40);
    }

    /** The payload of the next message, which it acknowledges. */
    byte[] take() {
        try {
            assertThat(in.readUnsignedByte() & 0xF6).as("a PUBLISH at QoS 1").isEqualTo(0x32);
            int length = readLength();
            int topicBytes = in.readUnsignedShort();
            in.skipNBytes(topicBytes);
            byte[] packetId = in.readNBytes(2);
            byte[] payload = new byte[length - 4 - topicBytes];
            in.readFully(payload);
            send(header(0x40, 0, packetId));
            return payload;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void send(byte[] bytes) {
        send(bytes, 0, bytes.length);
    }

    void send(byte[] bytes, int from, int length) {
        try {
            socket.getOutputStream().write(bytes, from, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends an HTTP request below /api/v5, and leaves its reply unread. */
    PlainClient request(String method, String path, String apiKey, String body) {
        String login = Base64.getEncoder().encodeToString(apiKey.getBytes(UTF_8));
        send((method + " /api/v5" + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic " + login
                        + "\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)
                .getBytes(UTF_8));
        return this;
    }

    private byte[] expect(int firstByte) {
        try {
            assertThat(in.readUnsignedByte()).as("the first byte of a packet").isEqualTo(firstByte);
            return in.readNBytes(readLength());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private int readLength() throws IOException {
        int next = in.readUnsignedByte();
        return next < 0x80 ? next : (next & 0x7F) | readLength() << 7;
    }

    /** A packet, but for so many bytes of payload that are to follow. */
    private static byte[] header(int firstByte, int payloadBytes, byte[]... fields) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (byte[] field : fields) {
            body.writeBytes(field);
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(firstByte);
        int rest = body.size() + payloadBytes;
        for (; rest > 127; rest >>= 7) {
            out.write(rest | 0x80);
        }
        out.write(rest);
        out.writeBytes(body.toByteArray());
        return out.toByteArray();
    }

    private static byte[] text(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return ByteBuffer.allocate(2 + bytes.length)
                .putShort((short) bytes.length)
                .put(bytes)
                .array();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
