package sluice.http.dashboard;

import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import sluice.http.rest.Reply;
import sluice.setting.Json;

/** The dashboard's page, modules and libraries, from the class path. They hold no data, so they need no key. */
final class DashboardFiles {
    /** Trusted types make the browser refuse any string as markup, so users' text cannot become part of the page. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";

    private static final Pattern OWN_FILE = Pattern.compile("/dashboard/([a-z]+/)?[A-Za-z-]+\\.(js|css|json|svg)");
    private static final Map<String, String> ELSEWHERE = Map.of(
            "/", "/dashboard/index.html",
            "/dashboard/lib/preact.js", "/META-INF/resources/_static/htm/3.1.1/preact/standalone.module.js",
            "/dashboard/lib/uplot.js", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.esm.js",
            "/dashboard/lib/uplot.css", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.min.css");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html",
            "js", "text/javascript",
            "css", "text/css",
            "json", "application/json",
            "svg", "image/svg+xml");

    private final Map<String, Reply> byResource = new HashMap<>();

    /** Null if the request is not for one of them. */
    @Nullable
    Reply answer(HttpServerRequest request) {
        String path = String.valueOf(request.path());
        String resource = ELSEWHERE.getOrDefault(path, OWN_FILE.matcher(path).matches() ? path : null);
        boolean reads =
                request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
        Reply file = resource == null || !reads ? null : byResource.computeIfAbsent(resource, DashboardFiles::load);
        boolean unchanged = file != null
                && Objects.equals(
                        request.getHeader("If-None-Match"), file.headers().get("ETag"));
        return file != null && unchanged ? new Reply(304, file.headers(), new byte[0]) : file;
    }

    private static @Nullable Reply load(String resource) {
        try (InputStream in = resource.equals(FormFields.PATH)
                ? new ByteArrayInputStream(Json.write(FormFields.json()))
                : DashboardFiles.class.getResourceAsStream(resource)) {
            if (in == null) {
                return null;
            }
            byte[] body = in.readAllBytes();
            CRC32 checksum = new CRC32();
            checksum.update(body);
            return new Reply(
                    200,
                    Map.of(
                            "Content-Type",
                            TYPES.get(resource.substring(resource.lastIndexOf('.') + 1)) + "; charset=utf-8",
                            "Content-Security-Policy",
                            POLICY,
                            "Referrer-Policy",
                            "no-referrer",
                            "Cache-Control",
                            "no-cache",
                            "ETag",
                            "\"" + Long.toHexString(checksum.getValue()) + "\""),
                    body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
