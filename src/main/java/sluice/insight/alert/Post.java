package sluice.insight.alert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.ProxyOptions;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Text;

/** One request that tells a webhook of an alert. Chat services get plain text, in which nothing is markup. */
record Post(URI url, ObjectNode body) {
    /** WeCom takes 2,048 bytes, and a character may take three. */
    private static final int MAX_WECOM_CHARS = 670;

    private static final String HMAC = "HmacSHA256";

    static Post of(Alert alert, WebhookSettings to, long nowMs) {
        String text = text(alert, to.language() == WebhookSettings.Language.ZH ? Phrase::zh : Phrase::en);
        return switch (to.format()) {
            case JSON -> new Post(to.url(), alert.toJson());
            case SLACK ->
                new Post(
                        to.url(),
                        Json.object()
                                .put(
                                        "text",
                                        text.replace("&", "&amp;")
                                                .replace("<", "&lt;")
                                                .replace(">", "&gt;"))
                                .put("mrkdwn", false)
                                .put("unfurl_links", false));
            case DINGTALK -> new Post(dingTalkUrl(to, nowMs), textMessage(inert(text)));
            case FEISHU -> new Post(to.url(), feishu(inert(text), to.secret(), nowMs / 1000));
            case WECOM -> new Post(to.url(), textMessage(inert(fit(text))));
        };
    }

    /** It goes through the proxy that the JVM's properties name, if any. */
    HttpClientOptions server() {
        boolean secure = url.getScheme().equalsIgnoreCase("https");
        HttpClientOptions options = new HttpClientOptions()
                .setSsl(secure)
                .setDefaultHost(url.getHost().replaceAll("[\\[\\]]", ""))
                .setDefaultPort(url.getPort() >= 0 ? url.getPort() : secure ? 443 : 80);
        Proxy proxy = ProxySelector.getDefault().select(url).get(0);
        if (proxy.type() == Proxy.Type.HTTP && proxy.address() instanceof InetSocketAddress address) {
            options.setProxyOptions(
                    new ProxyOptions().setHost(address.getHostString()).setPort(address.getPort()));
        }
        return options;
    }

    /** With the query, in ASCII. */
    String path() {
        URI ascii = URI.create(url.toASCIIString());
        return (ascii.getRawPath().isEmpty() ? "/" : ascii.getRawPath())
                + (ascii.getRawQuery() == null ? "" : "?" + ascii.getRawQuery());
    }

    private static String text(Alert alert, Function<Phrase, String> language) {
        String where =
                alert.queue() == null ? "" : " " + alert.queue() + (alert.group() == null ? "" : "/" + alert.group());
        Phrase state = alert.notice()
                ? new Phrase("NOTICE", "通知")
                : alert.firing() ? new Phrase("FIRING", "告警") : new Phrase("RESOLVED", "已恢复");
        List<String> lines = new ArrayList<>(List.of("[Sluice] " + language.apply(state) + " " + alert.rule() + where));
        Finding finding = alert.finding();
        if (alert.firing()) {
            lines.add(language.apply(alert.summary()));
            if (finding != null && !finding.summary().equals(alert.summary())) {
                lines.add(Fields.word(finding.code()) + ": " + language.apply(finding.summary()));
            }
            if (finding != null) {
                finding.actions().stream()
                        .limit(2)
                        .forEach(action -> lines.add(language.apply(action.description()) + ": " + action.command()));
            }
        }
        return lines.stream().map(line -> line.replaceAll("\\p{Cntrl}", " ")).collect(Collectors.joining("\n"));
    }

    /** These services read mentions and links even in plain text, and have no escapes: full-width forms stand in. */
    private static String inert(String text) {
        return text.replace('<', '＜').replace('>', '＞').replace('@', '＠').replace("](", "]（");
    }

    /** Drops whole lines, since half a command is worse than none. */
    private static String fit(String text) {
        int end = text.length() <= MAX_WECOM_CHARS ? text.length() : text.lastIndexOf('\n', MAX_WECOM_CHARS);
        return end < 0 ? Text.cut(text, MAX_WECOM_CHARS) : text.substring(0, end);
    }

    private static ObjectNode textMessage(String text) {
        return Json.object().put("msgtype", "text").set("text", Json.object().put("content", text));
    }

    private static URI dingTalkUrl(WebhookSettings to, long nowMs) {
        String secret = to.secret();
        return secret == null
                ? to.url()
                : URI.create(to.url() + (to.url().getRawQuery() == null ? "?" : "&") + "timestamp=" + nowMs + "&sign="
                        + URLEncoder.encode(sign(secret, nowMs + "\n" + secret), UTF_8));
    }

    /** Feishu signs nothing, with the time and the secret as the key. */
    private static ObjectNode feishu(String text, @Nullable String secret, long nowSeconds) {
        ObjectNode body = Json.object()
                .put("msg_type", "text")
                .set("content", Json.object().put("text", text));
        return secret == null
                ? body
                : body.put("timestamp", Long.toString(nowSeconds)).put("sign", sign(nowSeconds + "\n" + secret, ""));
    }

    private static String sign(String key, String text) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(key.getBytes(UTF_8), HMAC));
            return Base64.getEncoder().encodeToString(mac.doFinal(text.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
