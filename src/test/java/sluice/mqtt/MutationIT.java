package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.mqtt.connection.BrokerContext;
import sluice.mqtt.connection.Connection;
import sluice.mqtt.connection.Limits;
import sluice.mqtt.connection.ListenerInfo;
import sluice.mqtt.connection.Rate;
import sluice.setting.Fields;
import sluice.setting.Json;

/** Valid conversations with a few bytes changed, against connections whose every buffer is counted. */
class MutationIT extends BrokerScenario {
    private final UnpooledByteBufAllocator buffers = new UnpooledByteBufAllocator(false);
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
    private final PrintStream standardError = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();

    @AfterEach
    void stopListening() {
        System.setErr(standardError);
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private int listen() {
        BrokerContext broker = BrokerContext.of(engine, authenticator, Limits.parse(new Fields(Json.object(), "mqtt")));
        Channel listener = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.ALLOCATOR, buffers)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new Connection(
                                        broker,
                                        new ListenerInfo("tcp:test", true, true, Rate.UNLIMITED, Rate.UNLIMITED),
                                        channel,
                                        (InetSocketAddress) channel.remoteAddress(),
                                        null));
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel();
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    private static byte[] conversation(RawClient client, int level, SplittableRandom random) {
        Hello hello = Hello.level(level, "c" + random.nextInt(3))
                .will("t/will", 0)
                .user("u", "p")
                .receiveMaximum(5);
        Bytes properties = Bytes.userProperty("k", "v")
                .u8(0x23)
                .u16(1)
                .u8(0x02)
                .u32(60)
                .u8(0x08)
                .text("r");
        return (random.nextBoolean() ? hello.persistent() : hello)
                .packet()
                .then(client.subscribePacket("t/+", 2, Bytes.of(0x0B, 1)))
                .then(client.subscribePacket(random.nextBoolean() ? "$queue/q/t/#" : "$share/g/t/#", 1, Bytes.of()))
                .then(client.publishPacket(3, 1, "t/a", "retained", properties))
                .then(client.publishPacket(4, 2, "t/b", "once", Bytes.of()))
                .then(client.publishPacket(0, 0, "$sluice/ack/AAAAAQAAAAKo7-RTkhhPng", "", Bytes.of()))
                .then(RawClient.answer(Received.PUBREL, 2))
                .then(RawClient.answer(Received.PUBACK + random.nextInt(4), 1))
                .u8(0xC0, 0, 0xE0, 0)
                .toArray();
    }

    private static byte[] mutate(byte[] bytes, SplittableRandom random) {
        for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
            int at = random.nextInt(bytes.length);
            switch (random.nextInt(4)) {
                case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
                case 1 -> bytes[at] = (byte) random.nextInt(256);
                case 2 -> bytes[at] = (byte) "\0\u00ff#+/$".charAt(random.nextInt(6));
                default -> System.arraycopy(bytes, at + 1, bytes, at, bytes.length - at - 1);
            }
        }
        return random.nextInt(5) == 0 ? Arrays.copyOf(bytes, random.nextInt(bytes.length)) : bytes;
    }

    @Test
    void noMutationCausesAFaultAHangOrALeak() throws IOException {
        createQueue("");
        RawClient bystander = connect("bystander");
        int port = listen();
        System.setErr(new PrintStream(log, true, UTF_8));
        for (int seed = 0; seed < 1500; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            int level = List.of(3, 4, 5, 5).get(seed % 4);
            try (RawClient client = new RawClient(port, level)) {
                client.send(mutate(conversation(client, level, random), random)).finishAndAwaitClose();
            }
            assertThat(log.toString(UTF_8)).as("seed %d", seed).doesNotContain("ERROR", "Exception");
        }
        eventually(() -> assertThat(stats().connections()).isEqualTo(1));
        eventually(() -> assertThat(
                        buffers.metric().usedHeapMemory() + buffers.metric().usedDirectMemory())
                .isZero());
        assertThat(group().consumers()).isEmpty();
        assertThat(group().totals().enqueued()).isPositive();
        assertThat(log.toString(UTF_8)).contains("mqtt_connection_closed").doesNotContain("ERROR");
        bystander.ping();
    }
}
