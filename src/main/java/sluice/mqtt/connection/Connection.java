package sluice.mqtt.connection;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.client.Clients;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.mqtt.wire.ControlWriter;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.PacketReader;
import sluice.mqtt.wire.Peer;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.setting.Refusal;

/**
 * One socket: reads packets in order, and stops reading while the last one is being answered or the client is too far
 * ahead. However it ends, the step under way is finished first, so that a session is never left half changed.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write or close ends in channelInactive
public final class Connection extends ChannelInboundHandlerAdapter implements Executor {
    /** A user event: these bytes have come, and are held back until their WebSocket frame is whole. */
    public record Framing(int bytes) {
        /** By how much a frame may exceed the largest packet, since a client may put several in one. */
        public static final int SPARE_BYTES = 1 << 20;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    final BrokerContext broker;
    final ListenerInfo listenerInfo;
    final InetSocketAddress address;
    final Output output;
    final CloseReport report;

    private final Channel channel;
    private final @Nullable SessionRouter sessionRouter;
    private final PacketReader reader;
    private final KeepAliveTimer keepAliveTimer;
    private final ReadMemory memory;
    private final AtomicBoolean awake = new AtomicBoolean();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    private ByteBuf unread = Unpooled.EMPTY_BUFFER;
    private ControlWriter control;
    private @Nullable Client client;
    private long bytesIn;
    private long framingBytes;
    private boolean framed;
    private boolean accepted;
    private boolean held;
    private boolean stalled;
    private boolean takesNoPublishes;
    private boolean endOfInput;
    private boolean closing;
    private boolean ending;
    private boolean lost;
    private volatile boolean abandoned;

    /** @param sessionRouter null if the client is to be served here or not at all */
    public Connection(
            BrokerContext broker,
            ListenerInfo listenerInfo,
            Channel channel,
            InetSocketAddress address,
            @Nullable SessionRouter sessionRouter) {
        this.sessionRouter = sessionRouter;
        this.broker = broker;
        this.listenerInfo = listenerInfo;
        this.channel = channel;
        this.address = address;
        report = new CloseReport(broker, address, listenerInfo.name());
        output = new Output(channel, broker.memory(MemoryUse.SOCKETS), this::wake);
        memory = new ReadMemory(broker.engine().memory(), this::wake, this::evict);
        channel.config().setRecvByteBufAllocator(memory.readSizes());
        reader = new PacketReader(broker.limits().maxPacketBytes());
        control = new ControlWriter(Peer.ofLevel(PacketReader.UNKNOWN_LEVEL), output::buffer);
        keepAliveTimer =
                new KeepAliveTimer(channel.eventLoop(), () -> held || stalled || memory.isWaiting(), this::fail);
        keepAliveTimer.expectConnect(broker.limits().connectTimeoutMs());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        if (closing) {
            bytes.release();
            return;
        }
        bytesIn += bytes.readableBytes();
        framingBytes = 0;
        keepAliveTimer.heard();
        unread = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(context.alloc(), unread, bytes);
        guarded(this::readPackets);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof Framing framing) {
            framed = true;
            if (framingBytes > ReadMemory.SMALL_PACKET_BYTES) {
                guarded(this::readPackets);
            }
            framingBytes += framing.bytes();
        } else {
            context.fireUserEventTriggered(event);
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (framingBytes > 0) {
            guarded(this::readPackets);
        }
        guarded(this::send);
    }

    /** What has been read already still counts: it may hold a DISCONNECT. */
    @Override
    public void channelInactive(ChannelHandlerContext context) {
        endOfInput = true;

        wake();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            report.transportFailed(cause);
        }
        channel.close();
    }

    /** Any thread. Runs a task on the event loop, and then whatever reading and sending has become possible. */
    @Override
    public void execute(Runnable task) {
        try {
            channel.eventLoop().execute(() -> {
                guarded(task);
                guarded(this::readPackets);
                guarded(this::send);
            });
        } catch (RejectedExecutionException stopped) {
            LOG.debug("The event loop has stopped, and the connection with it.", stopped);
        }
    }

    /** Any thread. Many calls cost one visit. */
    void wake() {
        if (awake.compareAndSet(false, true)) {
            execute(() -> awake.set(false));
        }
    }

    boolean inEventLoop() {
        return channel.eventLoop().inEventLoop();
    }

    Future<?> schedule(long delayMs, Runnable task) {
        return channel.eventLoop().schedule(() -> execute(task), delayMs, TimeUnit.MILLISECONDS);
    }

    /** Reads no packet and sends no message until a step has completed and its outcome has been handled. */
    <T> void holdFor(CompletableFuture<T> step, Consumer<T> then, Consumer<Refusal> otherwise) {
        held = true;
        step.whenComplete((result, failure) -> execute(() -> {
            held = false;
            if (failure == null) {
                then.accept(result);
            } else {
                otherwise.accept(Failures.refusalIn(failure));
            }
        }));
    }

    ControlWriter control() {
        return control;
    }

    long bytesIn() {
        return bytesIn;
    }

    boolean isClosing() {
        return closing;
    }

    /** Any thread. Whether the client has gone, and left no packet to be read. */
    boolean isAbandoned() {
        return abandoned;
    }

    boolean maySend() {
        return accepted && !held && !closing;
    }

    /** Completes once it has let go of its session. */
    public CompletableFuture<?> ended() {
        return ended;
    }

    /** From here on, the end of the connection is the end of this client. */
    void belongsTo(Client owner) {
        client = owner;
        report.setClientId(owner.clientId());
    }

    /** CONNACK has been written. */
    void accepted(int keepAliveSeconds) {
        accepted = true;
        keepAliveTimer.expectEvery(keepAliveSeconds);
    }

    /** Any thread. */
    public void stop() {
        execute(() -> dismiss(Reason.SERVER_SHUTTING_DOWN, "The server is stopping."));
    }

    /** Any thread. What it has published is acknowledged first, or the client would send that again and it would be stored twice. */
    public void dismissOnceAnswered(String reason) {
        execute(() -> {
            takesNoPublishes = true;
            Client leaving = client;
            if (leaving == null || closing) {
                dismiss(Reason.SERVER_BUSY, reason);
                return;
            }
            leaving.submit();
            leaving.intake
                    .publishChannel
                    .last()
                    .thenRun(() -> execute(() -> {
                        leaving.intake.answer();
                        dismiss(Reason.SERVER_BUSY, reason);
                    }));
        });
    }

    /** Any thread. Users or the ACL have changed. */
    public void recheckAccess() {
        execute(() -> {
            if (client != null && !client.rights.stillAdmitted(listenerInfo.loopback())) {
                dismiss(Reason.NOT_AUTHORIZED, "This client's credentials are no longer valid.");
            }
        });
    }

    /** Closes it because of something that the client did or failed to do. */
    void fail(Violation violation) {
        if (!closing) {
            report.closedByServer(violation.code(), violation.getMessage(), accepted);
            explain(violation.code(), violation.getMessage());
            close(true);
        }
    }

    /** Closes it for the server's own reasons, so that what it held is not to blame. */
    void dismiss(int code, String reason) {
        if (!closing) {
            report.closedByServer(code, reason, accepted);
            explain(
                    accepted || code == Reason.NOT_AUTHORIZED || code == Reason.BANNED
                            ? code
                            : Reason.SERVER_UNAVAILABLE,
                    reason);
            close(false);
        }
    }

    /** Any thread. It has stalled, and others need the memory that it holds. */
    void evict() {
        execute(() -> dismiss(Reason.SERVER_BUSY, MemoryPool.EVICTION));
    }

    /** @param withoutWord whether it counts as a lost consumer */
    void close(boolean withoutWord) {
        if (closing) {
            return;
        }
        closing = true;
        lost = withoutWord;
        keepAliveTimer.cancel();
        output.close(listenerInfo.plain());
        wake();
    }

    String describe() {
        return report.describe();
    }

    private void explain(int code, String reason) {
        if (accepted) {
            // MQTT 5 allows Banned only in a CONNACK.
            control.disconnect(code == Reason.BANNED ? Reason.ADMINISTRATIVE_ACTION : code, reason);
        } else {
            control.refuse(code, reason);
        }
    }

    private void readPackets() {
        if (stalled) {
            keepAliveTimer.heard();
            stalled = false;
        }
        while (!held && !closing && unread.isReadable() && !output.isClogged()) {
            stalled = client != null
                    && PacketReader.startsWithPublishing(unread)
                    && (takesNoPublishes
                            || (PacketReader.startsWithPublish(unread) && client.throttle.mustWait())
                            || client.intake.mustWait(unread));
            int start = unread.readerIndex();
            Packet packet = stalled ? null : nextPacket();
            if (packet == null) {
                break;
            }
            memory.packetRead();
            if (packet instanceof Packet.Connect connect) {
                greet(connect, start);
            } else {
                requireNonNull(client).handle(packet, unread.readerIndex() - start);
            }
        }
        if (!held) {
            memory.packetHandled();
        }
        trimUnread();
        if (closing || (endOfInput && !unread.isReadable())) {
            abandoned = true;
        }
        if (!closing) {
            controlReading();
        }
        if (endOfInput && !held && !stalled && !closing) {
            report.lost();
            close(true);
        }
    }

    private void trimUnread() {
        if (closing || !unread.isReadable()) {
            dropUnread();
        } else if (unread.readerIndex() > unread.capacity() / 2) {
            ByteBuf rest = channel.alloc().ioBuffer(unread.readableBytes()).writeBytes(unread);
            unread.release();
            unread = rest;
        }
    }

    /** Asks for the memory of a large packet that has begun, and reads on only if nothing is being waited for. */
    private void controlReading() {
        // A client that is slowed must not keep the room for a large packet from others while it waits.
        long needed = held || (client != null && client.throttle.isPaused()) ? 0 : neededBytes();
        if (needed == 0 && !held && !unread.isReadable()) {
            memory.release();
        }
        if (needed > 0 && !memory.reserve(needed, accepted)) {
            dismiss(Reason.SERVER_BUSY, "Too many large packets are arriving at once. Try again.");
            return;
        }
        boolean reading = !(held || stalled || output.isClogged());
        memory.account(unread.capacity() + framingBytes, bytesIn + framingBytes, reading, accepted);
        channel.config()
                .setAutoRead(!memory.isWaiting()
                        && (reading || (!unread.isReadable() && framingBytes <= ReadMemory.SMALL_PACKET_BYTES)));
    }

    /** A WebSocket frame hides the size of its packet, and asking for more while holding some could deadlock, so it asks for the most. */
    private long neededBytes() {
        int largest = broker.limits().maxPacketBytes();
        int size = unread.isReadable() ? PacketReader.nextSize(unread) : 0;
        boolean large = size > Math.max(ReadMemory.SMALL_PACKET_BYTES, unread.readableBytes());
        if (framed && (large || framingBytes > ReadMemory.SMALL_PACKET_BYTES)) {
            return (long) largest + Framing.SPARE_BYTES;
        }
        return large ? Math.min(size, largest) : 0;
    }

    /** @param start where the packet began among the unread bytes */
    private void greet(Packet.Connect connect, int start) {
        keepAliveTimer.cancel();
        report.setClientId(connect.clientId());
        Peer peer = Peer.of(connect, broker.limits().maxTopicAliases());
        control = new ControlWriter(peer, output::buffer);
        Clients clients = broker.engine().clients();
        X509Certificate certificate = PeerCertificate.of(channel);
        int shard = clients.shardOf(
                broker.limits().naming().rename(connect, certificate).clientId());
        if (sessionRouter == null || clients.areServed(shard)) {
            new Handshake(this, connect, certificate, peer).begin();
            return;
        }
        int packetBytes = unread.readerIndex() - start;
        unread.readerIndex(start);
        holdFor(
                sessionRouter.toShard(shard, address),
                elsewhere -> elsewhere.ifPresentOrElse(this::handOver, () -> {
                    unread.skipBytes(Math.min(packetBytes, unread.readableBytes()));
                    new Handshake(this, connect, certificate, peer).begin();
                }),
                refusal -> fail(new Violation(Reason.SERVER_UNAVAILABLE, refusal.getMessage())));
    }

    /** From here on its bytes only pass through this node. */
    private void handOver(Consumer<ByteBuf> carrier) {
        ByteBuf read = unread;
        unread = Unpooled.EMPTY_BUFFER;
        closing = true;
        if (channel.pipeline().context(this) != null) {
            channel.pipeline().remove(this);
        }
        carrier.accept(PeerCertificate.prepend(PeerCertificate.of(channel), read));
    }

    private void dropUnread() {
        unread.release();
        unread = Unpooled.EMPTY_BUFFER;
    }

    private @Nullable Packet nextPacket() {
        try {
            return reader.read(unread);
        } catch (Violation violation) {
            if (client == null) {
                report.setClientId(reader.clientId());
                control = new ControlWriter(Peer.ofLevel(reader.level()), output::buffer);
            }
            throw violation;
        }
    }

    private void send() {

        if (client != null && !closing) {
            client.submit();
            client.outbox.send();
        }
        output.flush();
        if (closing && !held && !ending) {
            ending = true;
            memory.close();
            CompletableFuture<?> gone = CompletableFuture.completedFuture(null);
            try {
                gone = client == null ? gone : client.end(lost);
            } finally {
                gone.whenComplete((done, failure) -> ended.complete(null));
            }
        }
    }

    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (Violation violation) {
            fail(violation);
        } catch (RuntimeException fault) {
            LOG.error("mqtt_internal_error {}", describe(), fault);
            dismiss(Reason.UNSPECIFIED_ERROR, "An internal error occurred; the server's log has it.");
        }
    }
}
