package sluice.cli.connect;

import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import sluice.auth.PemFiles;
import sluice.cli.terminal.CommandFailure;

/** The option that names a private CA. Without it, both methods give null, and the JDK's CAs are trusted. */
final class Trust {
    @Option(
            names = "--cacert",
            paramLabel = "FILE",
            order = 85,
            description = "For TLS, trust the certificates in this PEM file.")
    private @Nullable Path file;

    @Nullable
    TrustManagerFactory managers() {
        if (file == null) {
            return null;
        }
        try {
            return PemFiles.authorities(file);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--cacert: " + file + " is not a readable file of PEM certificates.");
        }
    }

    @Nullable
    SSLSocketFactory sockets() {
        TrustManagerFactory managers = managers();
        if (managers == null) {
            return null;
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, managers.getTrustManagers(), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
