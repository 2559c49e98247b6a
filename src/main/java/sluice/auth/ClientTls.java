package sluice.auth;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.MonotonicClock;
import sluice.setting.ThrottledLog;

/**
 * The {@code ssl_options} of an outgoing connection. Files are read at each use, so renewed ones need no reload. While
 * they are missing or half written, the last that could be read are used. Two are equal if their options are.
 */
public final class ClientTls {
    private record Files(
            @Nullable KeyManagerFactory keys, @Nullable TrustManagerFactory trust) {}

    private final TlsOptions options;
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);
    private volatile Files lastRead;

    private ClientTls(TlsOptions options) {
        this.options = options;
        lastRead = read(options);
    }

    /** Unlike a listener's, it verifies the peer unless told not to. */
    public static ClientTls parse(Fields owner, String field, Path baseDir) {
        JsonNode given = owner.object(field).names().isEmpty() ? Json.object() : owner.raw(field);
        Fields in = new Fields(Json.merge(Json.object().put("verify", "verify_peer"), given), owner.pathOf(field));
        TlsOptions options = TlsOptions.parse(in, baseDir);
        try {
            return new ClientTls(options);
        } catch (IllegalArgumentException e) {
            throw owner.bad(field, String.valueOf(e.getMessage()));
        }
    }

    private static Files read(TlsOptions options) {
        KeyManagerFactory keys =
                options.certfile() == null ? null : PemFiles.identity(options).keys();
        Path cacertfile = options.cacertfile();
        if (!options.verifyPeer()) {
            return new Files(keys, InsecureTrustManagerFactory.INSTANCE);
        }
        return new Files(keys, cacertfile == null ? null : PemFiles.authorities(cacertfile));
    }

    private Files current() {
        try {
            lastRead = read(options);
        } catch (IllegalArgumentException e) {
            log.warn("tls_files_unusable", () -> "The files as they were last read stay in use: " + e.getMessage());
        }
        return lastRead;
    }

    public TlsOptions options() {
        return options;
    }

    /** Null with no client certificate. */
    public @Nullable KeyManagerFactory keyManagers() {
        return current().keys();
    }

    /** Null for the system's certificate authorities. */
    public @Nullable TrustManagerFactory trustManagers() {
        return current().trust();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ClientTls tls && options.equals(tls.options);
    }

    @Override
    public int hashCode() {
        return options.hashCode();
    }

    /** The host's address, under the name that its certificate must bear. It may wait for DNS. */
    public InetSocketAddress address(String host, int port) {
        String name = options.serverNameIndication();
        if (name == null || name.equalsIgnoreCase("disable")) {
            return InetSocketAddress.createUnresolved(host, port);
        }
        try {
            return new InetSocketAddress(
                    InetAddress.getByAddress(name, InetAddress.getAllByName(host)[0].getAddress()), port);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }
}
