package sluice.source;

import com.hivemq.client.mqtt.mqtt3.message.connect.connack.Mqtt3ConnAckReturnCode;
import com.hivemq.client.mqtt.mqtt5.message.connect.connack.Mqtt5ConnAckReasonCode;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5DisconnectReasonCode;
import com.hivemq.client.mqtt.mqtt5.message.subscribe.suback.Mqtt5SubAckReasonCode;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import sluice.auth.ClientTls;
import sluice.memory.MemoryPool;
import sluice.setting.Fields;
import sluice.setting.Text;

/**
 * One network connection to a broker, from its start to its end. One thread reads, and may wait for {@link InboundQueue};
 * another writes, and goes on pinging meanwhile. No client library does this work, because they close the connection
 * on a message that they cannot decode, which the broker then sends for ever.
 */
final class BrokerLink implements AutoCloseable {
    private static final long DISCONNECT_WAIT_MS = 2000;
    private static final int MAX_CONTROL_PACKET_BYTES = 1 << 20;
    private static final int FIRST_FAILURE_CODE = 0x80;

    private final UpstreamSettings settings;
    private final String clientId;
    private final PublishReader publishes;
    private final Socket socket = new Socket();
    private final InboundQueue arrivals;
    private final BlockingQueue<byte[]> outgoing = new LinkedBlockingQueue<>();
    private final Consumer<byte[]> sender = outgoing::add;
    private final CompletableFuture<Boolean> connected = new CompletableFuture<>();
    private final CompletableFuture<String> lost = new CompletableFuture<>();
    private final CompletableFuture<Void> readingEnded = new CompletableFuture<>();
    private final Map<Integer, CompletableFuture<Integer>> answers = new ConcurrentHashMap<>();
    private int lastPacketId;

    BrokerLink(UpstreamSettings settings, String clientId, PublishReader publishes, MemoryPool memory) {
        arrivals = new InboundQueue(memory);
        this.settings = settings;
        this.clientId = clientId;
        this.publishes = publishes;
    }

    /**
     * Gives whether the broker still had the session.
     *
     * @param persistent false for a session that ends when the link does
     */
    CompletableFuture<Boolean> connect(boolean persistent) {
        start("reader", () -> {
            try {
                read(persistent);
            } catch (EOFException e) {
                lose("the broker closed the connection");
            } catch (SocketTimeoutException e) {
                lose(connected.isDone() ? "the broker stopped answering" : "no answer within connect_timeout");
            } catch (IOException | GeneralSecurityException | InterruptedException | RuntimeException e) {
                lose(Text.deepestCause(e));
            } finally {
                readingEnded.complete(null);
            }
        });
        return connected;
    }

    private void start(String job, Runnable work) {
        Thread thread = new Thread(work, "source-" + settings.name() + "-" + job);
        thread.setDaemon(true);
        thread.start();
    }

    private Socket open() throws IOException, GeneralSecurityException {
        ClientTls tls = settings.tls();
        socket.connect(new InetSocketAddress(settings.host(), settings.port()), (int) settings.connectTimeoutMs());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) settings.connectTimeoutMs());
        if (tls == null) {
            return socket;
        }
        KeyManagerFactory keys = tls.keyManagers();
        TrustManagerFactory trust = tls.trustManagers();
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                keys == null ? null : keys.getKeyManagers(), trust == null ? null : trust.getTrustManagers(), null);
        String name = tls.address(settings.host(), settings.port()).getHostString();
        SSLSocket secure = (SSLSocket) context.getSocketFactory().createSocket(socket, name, settings.port(), true);
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setProtocols(tls.options().protocols().toArray(String[]::new));
        parameters.setEndpointIdentificationAlgorithm(tls.options().verifyPeer() ? "HTTPS" : null);
        secure.setSSLParameters(parameters);
        return secure;
    }

    private void read(boolean persistent) throws IOException, GeneralSecurityException, InterruptedException {
        Socket opened = open();
        OutputStream out = new BufferedOutputStream(opened.getOutputStream());
        out.write(Packets.connect(settings, clientId, persistent));
        out.flush();
        DataInputStream in = new DataInputStream(new BufferedInputStream(opened.getInputStream(), 64 << 10));
        if (in.readUnsignedByte() != Packets.CONNACK << 4) {
            throw new IOException("the answer is not MQTT; check the port, and whether it needs ssl://");
        }
        accepted(body(in, Packets.readVariableInt(in)), out);
        while (true) {
            int firstByte = in.readUnsignedByte();
            int length = Packets.readVariableInt(in);
            if (firstByte >> 4 == Packets.PUBLISH) {
                Arrival arrival = publishes.read(firstByte, length, in);
                if (arrival != null) {
                    arrivals.put(arrival);
                }
            } else {
                control(firstByte >> 4, body(in, length));
            }
        }
    }

    private static DataInputStream body(DataInputStream in, int length) throws IOException {
        if (length > MAX_CONTROL_PACKET_BYTES) {
            throw new IOException("the broker sent a control packet of " + length + " bytes");
        }
        return new DataInputStream(new ByteArrayInputStream(in.readNBytes(length)));
    }

    private void accepted(DataInputStream connAck, OutputStream out) throws IOException {
        boolean sessionPresent = (connAck.readUnsignedByte() & 1) != 0;
        int code = connAck.readUnsignedByte();
        BrokerProperties properties = BrokerProperties.read(connAck);
        if (code != 0) {
            Enum<?> name = code < FIRST_FAILURE_CODE
                    ? Mqtt3ConnAckReturnCode.fromCode(code)
                    : Mqtt5ConnAckReasonCode.fromCode(code);
            throw new IOException("the broker refused the connection: " + reason(name, code, properties));
        }
        long asked = properties.number(BrokerProperties.SERVER_KEEP_ALIVE, 0);
        int keepAliveMs = 1000 * (asked > 0 ? (int) asked : settings.keepAliveSeconds());
        socket.setSoTimeout(2 * keepAliveMs);
        publishes.acknowledgements().connected(sessionPresent, sender);
        start("writer", () -> write(out, TimeUnit.MILLISECONDS.toNanos(keepAliveMs)));
        connected.complete(sessionPresent);
    }

    private void control(int type, DataInputStream in) throws IOException {
        switch (type) {
            case Packets.PUBREL -> {
                int packetId = in.readUnsignedShort();
                publishes.acknowledgements().released(packetId);
                outgoing.add(Packets.ack(Packets.PUBCOMP, packetId));
            }
            case Packets.SUBACK, Packets.UNSUBACK -> {
                CompletableFuture<Integer> answer = answers.remove(in.readUnsignedShort());
                BrokerProperties properties = settings.mqtt5() ? BrokerProperties.read(in) : new BrokerProperties();
                int code = Math.max(0, in.read());
                if (answer != null && code < FIRST_FAILURE_CODE) {
                    answer.complete(code);
                } else if (answer != null) {
                    answer.completeExceptionally(
                            new IOException(reason(Mqtt5SubAckReasonCode.fromCode(code), code, properties)));
                }
            }
            case Packets.DISCONNECT -> {
                int code = Math.max(0, in.read());
                throw new IOException("the broker ended the connection: "
                        + reason(Mqtt5DisconnectReasonCode.fromCode(code), code, BrokerProperties.read(in)));
            }
            case Packets.PINGRESP -> {}
            default -> throw new IOException("the broker sent a packet of the unexpected type " + type);
        }
    }

    private static String reason(@Nullable Enum<?> name, int code, BrokerProperties properties) {
        String words = properties.text(BrokerProperties.REASON_STRING);
        return (name == null ? "code " + code : Fields.word(name)) + (words == null ? "" : " " + Text.quote(words));
    }

    /** Pings however busy the link is, so that the reader can take any long silence for a dead broker. */
    private void write(OutputStream out, long keepAliveNs) {
        try {
            long pingAtNs = System.nanoTime() + keepAliveNs;
            while (!lost.isDone()) {
                long untilPingNs = pingAtNs - System.nanoTime();
                byte[] packet = untilPingNs <= 0 ? null : outgoing.poll(untilPingNs, TimeUnit.NANOSECONDS);
                if (packet == null) {
                    packet = Packets.ping();
                    pingAtNs = System.nanoTime() + keepAliveNs;
                }
                out.write(packet);
                boolean last = (packet[0] & 0xFF) >> 4 == Packets.DISCONNECT;
                if (last || outgoing.isEmpty()) {
                    out.flush();
                }
                if (last) {
                    return;
                }
            }
        } catch (IOException | InterruptedException e) {
            lose(Text.deepestCause(e));
        }
    }

    private void lose(String reason) {
        publishes.acknowledgements().disconnected(sender);
        lost.complete(reason);
        connected.completeExceptionally(new IOException(reason));
        answers.values().forEach(answer -> answer.completeExceptionally(new IOException(reason)));
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // There is nothing more to do with it.
        }
        outgoing.add(Packets.disconnect()); // ends the writer
        arrivals.wake();
    }

    /** Gives the QoS that was granted. */
    CompletableFuture<Integer> subscribe(String filter) {
        return ask(packetId -> Packets.subscribe(settings, packetId, filter));
    }

    CompletableFuture<Integer> unsubscribe(String filter) {
        return ask(packetId -> Packets.unsubscribe(settings, packetId, filter));
    }

    private CompletableFuture<Integer> ask(IntFunction<byte[]> packet) {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        lastPacketId = lastPacketId % 65_535 + 1;
        answers.put(lastPacketId, answer);
        outgoing.add(packet.apply(lastPacketId));
        if (lost.isDone()) {
            answer.completeExceptionally(new IOException(lost.join()));
        }
        return answer;
    }

    InboundQueue arrivals() {
        return arrivals;
    }

    /** Why the connection ended; null while it lasts. */
    @Nullable
    String lossReason() {
        return lost.getNow(null);
    }

    /** Sends the acknowledgements given so far, and waits for the broker to close, so that it has read them. */
    @Override
    public void close() {
        arrivals.stopPushingBack();
        if (connected.isDone()) {
            publishes.acknowledgements().disconnected(sender);
            outgoing.add(Packets.disconnect());
            awaitEndOfReading();
        }
        lose("Sluice closed the connection");
        awaitEndOfReading();
    }

    private void awaitEndOfReading() {
        readingEnded
                .copy()
                .completeOnTimeout(null, DISCONNECT_WAIT_MS, TimeUnit.MILLISECONDS)
                .join();
    }
}
