package sluice.cluster.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.KeyStore;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.setting.Json;

/** Both ends of a link, and whatever stands between them, on loopback sockets that the test opens. */
@SuppressWarnings("FutureReturnValueIgnored")
class LinkIT {
    private static final LinkTls TLS = new LinkTls(new Secret("shared"));
    private static final LinkTls OTHER = new LinkTls(new Secret("other"));
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();

    private final Sockets sockets = new Sockets();
    private final List<JsonNode> requests = new CopyOnWriteArrayList<>();
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Throwable> refused = new CompletableFuture<>();
    private volatile String protocol;

    private final class Recorder extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            seen.add(((ByteBuf) bytes).toString(ISO_8859_1));
            context.fireChannelRead(bytes);
        }
    }

    @AfterEach
    void close() {
        sockets.close();
    }

    private int listen(Consumer<Channel> accept) {
        return sockets.listen(new Listener("link", "cluster.bind", new InetSocketAddress(HOST, 0), 10), accept);
    }

    /** A node that answers each request with the request itself. */
    private int echo(LinkTls tls) {
        return listen(link -> {
            tls.addTo(link, false);
            PeerHandshake handshake = PeerHandshake.accept(link);
            handshake.request().whenComplete((request, failure) -> {
                if (failure != null) {
                    refused.complete(failure);
                    return;
                }
                protocol = link.pipeline()
                        .get(SslHandler.class)
                        .engine()
                        .getSession()
                        .getProtocol();
                requests.add(request);
                handshake.answer(request);
            });
        });
    }

    private JsonNode call(LinkTls tls, int port) throws Exception {
        EventLoop loop = sockets.anyLoop();
        return sockets.connect(loop, new InetSocketAddress(HOST, port))
                .thenComposeAsync(
                        link -> {
                            tls.addTo(link, true);
                            return PeerHandshake.call(link, Purpose.request("a password"));
                        },
                        loop)
                .get(30, TimeUnit.SECONDS);
    }

    @Test
    void aSecretGivesTheSameKeyInEveryRelease() {
        assertThat(HexFormat.of().formatHex(TLS.certificate.getPublicKey().getEncoded()))
                .isEqualTo("302a300506032b6570032100f40898d414f77c6a397b58848c028287be810b180d4ba10d89e12923c6a0f636");
    }

    @Test
    void aRelayBetweenTwoNodesSeesOnlyTls13() throws Exception {
        int port = echo(TLS);
        int relay = listen(in -> sockets.connect(in.eventLoop(), new InetSocketAddress(HOST, port))
                .thenAccept(out -> {
                    in.pipeline().addLast(new Recorder());
                    out.pipeline().addLast(new Recorder());
                    RelayHandler.join(in, out, sockets.relayed);
                }));
        assertThat(call(new LinkTls(new Secret("shared")), relay).toString())
                .isEqualTo("{\"purpose\":\"a password\",\"min_version\":4,\"max_version\":4}");
        assertThat(protocol).isEqualTo("TLSv1.3");
        assertThat(String.join("", seen)).isNotEmpty().doesNotContain("password", "purpose");
    }

    @Test
    void aNodeWithAnotherSecretIsToldNothingAndBothEndsNameTheCause() throws Exception {
        assertThatThrownBy(() -> call(TLS, echo(OTHER))).hasMessageContaining("another cluster.secret");
        assertThat(refused.get(30, TimeUnit.SECONDS)).hasMessageContaining("another cluster.secret");
        assertThat(requests).isEmpty();
    }

    @Test
    void aClientThatTrustsTheNodeButHasNoKeyIsNotHeard() throws Exception {
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry("node", TLS.certificate);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(null, trust.getTrustManagers(), null);
        try (Socket socket = context.getSocketFactory().createSocket(HOST, echo(TLS))) {
            socket.setSoTimeout(30_000);
            assertThatThrownBy(() -> {
                        socket.getOutputStream().write(new byte[] {0, 0, 0, 2, '{', '}'});
                        socket.getInputStream().read();
                    })
                    .isInstanceOf(IOException.class);
            assertThat(refused.get(30, TimeUnit.SECONDS)).hasMessageContaining("cluster.secret");
        }
        assertThat(requests).isEmpty();
    }

    @Test
    void aNodeWithoutTlsIsNamedAsSuch() {
        int port = listen(link -> link.writeAndFlush(Unpooled.copiedBuffer("\0\14{\"nonce\":\"\"}", UTF_8)));
        assertThatThrownBy(() -> call(TLS, port)).hasMessageContaining("release 0.1.0");
    }

    /** The answer of a real node to a request as another release might write it. */
    private JsonNode answerTo(int minVersion, int maxVersion) throws Exception {
        int port = listen(new PeerServer(List.of(), sockets, TLS)::acceptLink);
        ObjectNode request = Purpose.request(Purpose.STATUS).put("new_field", 1);
        byte[] bytes = Json.write(request.put("min_version", minVersion).put("max_version", maxVersion));
        CompletableFuture<JsonNode> answer = new CompletableFuture<>();
        Channel link = sockets.connect(sockets.anyLoop(), new InetSocketAddress(HOST, port))
                .join();
        link.eventLoop().execute(() -> {
            TLS.addTo(link, true);
            link.pipeline().addLast(new LengthFieldBasedFrameDecoder(1000, 0, 4, 0, 4));
            link.pipeline().addLast(new SimpleChannelInboundHandler<ByteBuf>() {
                @Override
                protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
                    answer.complete(Json.read(ByteBufUtil.getBytes(frame)));
                }
            });
            link.config().setAutoRead(true);
            link.writeAndFlush(link.alloc().buffer().writeInt(bytes.length).writeBytes(bytes));
        });
        return answer.get(30, TimeUnit.SECONDS);
    }

    @Test
    void theNextReleaseAgreesOnThisVersionAndOneFurtherOnIsRefused() throws Exception {
        assertThat(answerTo(4, 5).toString()).isEqualTo("{\"version\":4,\"body\":{}}");
        assertThat(answerTo(5, 6).path("refusal").asText()).contains("4 to 4", "5 to 6", "one release at a time");
    }
}
