package sluice.spring;

import java.time.Duration;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.ssl.SslBundles;

/**
 * The properties under {@code sluice.}. Listeners use MQTT, and {@link SluiceTemplate} the REST API.
 *
 * @param url the REST API
 * @param apiKey {@code key:secret}, of a key that may publish
 * @param publishTimeout how long a publish may take, with its repeats
 * @param sslBundle the name of an SSL bundle, for a private CA or a client certificate
 */
@ConfigurationProperties("sluice")
record SluiceProperties(
        @DefaultValue Mqtt mqtt,
        @DefaultValue Listeners listener,
        @DefaultValue("http://127.0.0.1:18083") String url,
        @DefaultValue("") String apiKey,
        @DefaultValue("10s") Duration publishTimeout,
        @DefaultValue("") String sslBundle) {
    record Mqtt(
            @DefaultValue("127.0.0.1:1883") String server,
            @DefaultValue("") String username,
            @DefaultValue("") String password) {
        @Override
        public String toString() {
            return server;
        }
    }

    /** @param concurrency by queue, in place of the annotation's */
    record Listeners(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("1h") Duration timeout,
            @DefaultValue("25s") Duration shutdownTimeout,
            @DefaultValue Map<String, Integer> concurrency) {}

    /** Null if no bundle is named. */
    @Nullable
    SSLContext tls(ObjectProvider<SslBundles> bundles) {
        return sslBundle.isEmpty()
                ? null
                : bundles.getObject().getBundle(sslBundle).createSslContext();
    }

    @Override
    public String toString() {
        return "Sluice at " + mqtt + " and " + url;
    }
}
