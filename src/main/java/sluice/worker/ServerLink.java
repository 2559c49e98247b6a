package sluice.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import sluice.worker.MqttPacket.Out;

/**
 * One MQTT 5 connection with one subscription. It is not a library's, because those send PUBACKs in the order of arrival,
 * so that one slow message would hold back the outcomes of all behind it.
 */
final class ServerLink implements AutoCloseable {
    /** The server has said no to the login or to the queue. */
    static final class Refused extends IOException {
        private static final long serialVersionUID = 1L;

        Refused(String reason) {
            super(reason);
        }
    }

    /** A delivery that is not settled yet. Its outcome can go only to the connection that it came on. */
    final class Claim {
        final SluiceMessage message;
        private final int packetId;
        private final String receipt;
        private final boolean explicitAck;
        private final long renewEveryNs;
        private long renewedAtNs = System.nanoTime();

        private Claim(MqttPacket publish) throws Refused {
            String topic = publish.text();
            packetId = publish.twoBytes();
            Map<String, String> properties = publish.properties().user;
            receipt = take(properties, "sluice-receipt");
            explicitAck = properties.remove("sluice-ack") != null;
            long leaseMs = Long.parseLong(take(properties, "sluice-lease"));
            renewEveryNs = TimeUnit.MILLISECONDS.toNanos(Math.min(leaseMs / 3, MAX_RENEWAL_MS));
            message = new SluiceMessage(
                    take(properties, "sluice-id"),
                    topic,
                    properties.remove("sluice-key"),
                    Integer.parseInt(take(properties, "sluice-attempt")),
                    publish.rest(),
                    Collections.unmodifiableMap(properties));
        }

        void renewIfDue(long nowNs) {
            if (nowNs - renewedAtNs >= renewEveryNs) {
                renewedAtNs = nowNs;
                publish("extend", "");
            }
        }

        /** @param moreToCome whether other messages wait for a handler */
        void settle(SluiceOutcome outcome, String reason, boolean moreToCome) {
            String fitting = fit(reason);
            if (explicitAck || outcome == SluiceOutcome.IGNORE) {
                publish(outcome.name().toLowerCase(Locale.ROOT), fitting);
            }
            Out puback = new Out().twoBytes(packetId);
            int code = switch (outcome) {
                case ACK, IGNORE -> 0;
                case RETRY -> 0x80;
                case BUSY -> 0x97;
                case REJECT -> 0x99;
            };
            if (code != 0) {
                puback.oneByte(code)
                        .section(new Out().oneByte(MqttPacket.REASON_STRING).text(fitting));
            }
            send(puback.toPacket(MqttPacket.PUBACK), !moreToCome);
        }

        private void publish(String outcome, String reason) {
            send(
                    new Out()
                            .text("$sluice/" + outcome + "/" + receipt)
                            .section(new Out())
                            .raw(reason.getBytes(UTF_8))
                            .toPacket(MqttPacket.PUBLISH),
                    false);
        }
    }

    private static final int CONNECT_TIMEOUT_MS = 5000;
    /** Either side gives the other up after about this much silence. */
    private static final int KEEP_ALIVE_SECONDS = 30;
    /** The group's ack_timeout may be lowered while a message is held, so even a long lease is renewed this often. */
    private static final long MAX_RENEWAL_MS = 10_000;
    /** The server keeps no more of a reason. */
    private static final int MAX_REASON_CHARS = 1000;
    /** The codes by which a CONNACK or a SUBACK says that the server cannot answer now, which is no refusal. */
    private static final Set<Integer> PASSING = Set.of(0x80, 0x88, 0x89, 0x97, 0x9F);

    /** How long an outcome waits for those of the messages behind it, so that a fast handler's share a write. */
    private static final long GATHER_MS = 1;

    /** Passes on the deliveries of one read together, just before the next read, which may block. */
    private final class Input extends FilterInputStream {
        Input(InputStream socket) {
            super(socket);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (!arrived.isEmpty()) {
                deliveries.accept(arrived);
                arrived.clear();
            }
            return super.read(into, offset, length);
        }
    }

    private final Consumer<List<Claim>> deliveries;
    private final List<Claim> arrived = new ArrayList<>();
    private final Socket tcp = new Socket();
    private @Nullable DataInputStream in;
    private int maxReasonBytes;
    private long pingEveryMs = 1000L * KEEP_ALIVE_SECONDS / 3;

    /** What waits for the writing thread. Outcomes that gather during one write go out together in the next. */
    private final ByteArrayOutputStream unwritten = new ByteArrayOutputStream();

    /** Whether something among it must not wait for more. */
    private boolean urgent;

    /** Set once nothing more is to be sent. */
    private boolean ended;

    ServerLink(Consumer<List<Claim>> deliveries) {
        this.deliveries = deliveries;
    }

    /** Returns once the server has accepted the login and has been asked for the group's messages. */
    void open(Endpoint server, Demand demand) throws IOException {
        tcp.connect(new InetSocketAddress(server.host(), server.port()), CONNECT_TIMEOUT_MS);
        tcp.setTcpNoDelay(true);
        tcp.setSoTimeout(1000 * KEEP_ALIVE_SECONDS);
        Socket socket = secured(server);
        OutputStream out = socket.getOutputStream();
        out.write(connect(server, demand));
        in = new DataInputStream(new BufferedInputStream(new Input(socket.getInputStream()), 64 << 10));
        in.mark(1);
        if (in.readUnsignedByte() >> 4 != MqttPacket.CONNACK) {
            throw new Refused("that is not an MQTT port");
        }
        in.reset();

        MqttPacket connack = MqttPacket.read(in);
        connack.oneByte();
        int code = connack.oneByte();
        MqttPacket.Properties granted = connack.properties();
        check(code, granted.reason);
        maxReasonBytes = granted.maxPacketBytes - 100;
        if (granted.keepAliveSeconds > 0) {
            pingEveryMs = Math.min(pingEveryMs, 1000L * granted.keepAliveSeconds / 3);
        }

        out.write(new Out()
                .twoBytes(1)
                .section(new Out())
                .text("$queue/" + demand)
                .oneByte(1)
                .toPacket(MqttPacket.SUBSCRIBE));
        Thread writer = new Thread(() -> write(out), Thread.currentThread().getName() + "-writer");
        writer.setDaemon(true);
        writer.start();
    }

    private Socket secured(Endpoint server) throws IOException {
        if (server.tls() == null) {
            return tcp;
        }
        SSLSocket socket = (SSLSocket) server.tls().createSocket(tcp, server.host(), server.port(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        return socket;
    }

    private static byte[] connect(Endpoint server, Demand demand) {
        int cleanStart = 0x02;
        int withLogin = server.username() == null ? 0 : 0xC0;
        Out properties = new Out();
        properties.oneByte(MqttPacket.USER_PROPERTY).text("sluice-worker").text(Integer.toString(demand.capacity()));
        properties.oneByte(MqttPacket.USER_PROPERTY).text("sluice-prefetch").text(Integer.toString(demand.prefetch()));
        Out connect = new Out()
                .text("MQTT")
                .oneByte(5)
                .oneByte(cleanStart | withLogin)
                .twoBytes(KEEP_ALIVE_SECONDS);
        connect.section(properties).text(server.clientId());
        if (server.username() != null) {
            connect.text(server.username()).text(server.password());
        }
        return connect.toPacket(MqttPacket.CONNECT);
    }

    /** Reads until the connection ends, which it reports by an exception. */
    void read(Runnable subscribed) throws IOException {
        while (true) {
            MqttPacket packet = MqttPacket.read(Objects.requireNonNull(in));
            switch (packet.type) {
                case MqttPacket.PUBLISH -> arrived.add(new Claim(packet));
                case MqttPacket.SUBACK -> {
                    packet.twoBytes();
                    String reason = packet.properties().reason;
                    check(packet.oneByte(), reason);
                    subscribed.run();
                }
                case MqttPacket.DISCONNECT -> {
                    int code = packet.hasMore() ? packet.oneByte() : 0;
                    throw new IOException(describe(code, packet.properties().reason));
                }
                default -> {}
            }
        }
    }

    private static void check(int code, String reason) throws IOException {
        if (code >= 0x80) {
            throw PASSING.contains(code)
                    ? new IOException(describe(code, reason))
                    : new Refused(describe(code, reason));
        }
    }

    private static String describe(int code, String reason) {
        return reason.isEmpty() ? "MQTT reason code 0x" + Integer.toHexString(code) : reason;
    }

    private static String take(Map<String, String> properties, String name) throws Refused {
        String value = properties.remove(name);
        if (value == null) {
            throw new Refused(
                    "a delivery has no " + name + ", so the server is not Sluice or is older than this worker");
        }
        return value;
    }

    /** A NUL, or a packet above the server's limit, would end the connection. */
    private String fit(String reason) {
        String text =
                reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)).replace('\0', ' ');
        return text.getBytes(UTF_8).length <= maxReasonBytes ? text : text.substring(0, maxReasonBytes / 3);
    }

    private synchronized void send(byte[] packet, boolean atOnce) {
        if (!ended) {
            if (atOnce || unwritten.size() == 0) {
                notifyAll();
            }
            urgent |= atOnce;
            unwritten.writeBytes(packet);
        }
    }

    private void write(OutputStream out) {
        try {
            long pingedAtNs = System.nanoTime();
            for (byte[] bytes = nextWrite(); bytes != null; bytes = nextWrite()) {
                out.write(bytes);
                // Outcomes get no answer, so even a busy connection needs pings to show that the server is there.
                if (System.nanoTime() - pingedAtNs >= TimeUnit.MILLISECONDS.toNanos(pingEveryMs / 2)) {
                    pingedAtNs = System.nanoTime();
                    send(new Out().toPacket(MqttPacket.PINGREQ), true);
                }
            }
        } catch (IOException | InterruptedException e) {
            close();
        }
    }

    /** Empty if nothing has come for a while, and null at the end. */
    @SuppressWarnings("WaitNotInLoop") // an early return only gives a smaller write
    private synchronized byte @Nullable [] nextWrite() throws InterruptedException {
        if (unwritten.size() == 0 && !ended) {
            wait(pingEveryMs / 2);
        }
        if (unwritten.size() > 0 && !urgent) {
            wait(GATHER_MS);
        }
        urgent = false;
        byte[] bytes = unwritten.toByteArray();
        unwritten.reset();
        return ended && bytes.length == 0 ? null : bytes;
    }

    /** Sends a DISCONNECT after the outcomes so far. The server then takes back the rest, spends no attempt, and hangs up. */
    synchronized void disconnect() {
        send(new Out().toPacket(MqttPacket.DISCONNECT), true);
        ended = true;
    }

    @Override
    public synchronized void close() {
        ended = true;
        unwritten.reset();
        notifyAll();
        try {
            tcp.close();
        } catch (IOException e) {
            // Nothing more was to be sent.
        }
    }
}
