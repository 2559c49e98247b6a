package sluice.mqtt.connection;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;
import sluice.auth.CertificateField;

/**
 * The certificate that a client's listener has verified. TLS ends at the node that has the socket, so that node puts the
 * certificate before the bytes that it relays: its length, 0 for none, and its DER. Only nodes can write to such a link.
 */
public final class PeerCertificate extends LengthFieldBasedFrameDecoder {
    private static final AttributeKey<X509Certificate> RELAYED = AttributeKey.valueOf("sluice.certificate");
    private static final int MAX_BYTES = 1 << 20;

    /** Reads the start of a relayed client's link, and then leaves the pipeline. */
    public PeerCertificate() {
        super(MAX_BYTES, 0, Integer.BYTES, 0, Integer.BYTES);
    }

    static @Nullable X509Certificate of(Channel channel) {
        if (channel.hasAttr(RELAYED)) {
            return channel.attr(RELAYED).get(); // a link's own TLS is between nodes
        }
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        if (tls == null) {
            return null;
        }
        try {
            return (X509Certificate) tls.engine().getSession().getPeerCertificates()[0];
        } catch (SSLPeerUnverifiedException none) {
            return null;
        }
    }

    static ByteBuf prepend(@Nullable X509Certificate certificate, ByteBuf read) {
        byte[] der = certificate == null ? new byte[0] : CertificateField.encode(certificate);
        return Unpooled.wrappedBuffer(Unpooled.buffer().writeInt(der.length).writeBytes(der), read);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel().attr(RELAYED).set(null);
    }

    @Override
    protected @Nullable Object decode(ChannelHandlerContext context, ByteBuf in) throws Exception {
        ByteBuf frame = (ByteBuf) super.decode(context, in);
        if (frame != null) {
            byte[] der = ByteBufUtil.getBytes(frame);
            frame.release();
            if (der.length > 0) {
                context.channel().attr(RELAYED).set((X509Certificate)
                        CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(der)));
            }
            context.pipeline().remove(this);
        }
        return null;
    }
}
