package sluice.setting;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The usual causes of a failed delivery or connection. Failures are stored as they were reported, in English, so Chinese
 * for them is found by their text. The dashboard uses these patterns too, so they must mean the same in JavaScript.
 */
public enum KnownFailure {
    REFUSED("connection refused", "连接被拒绝"),
    UNKNOWN_HOST("unknown host|failed to resolve", "无法解析主机名"),
    NO_ROUTE("no route to host|network is unreachable", "网络不可达"),
    NO_OUTCOME("^no outcome within the ack_timeout", "消费者未在确认超时内给出结果"),
    TIMEOUT("no answer within|stopped answering|(connect|connection|read) timed out", "对方超时未响应"),
    CONSUMER_LOST("^the consumer's connection was lost", "消费者在处理这条消息时断开"),
    CLOSED("connection (was )?(reset|closed)|(closed|ended) the connection|broken pipe", "连接被断开"),
    CERTIFICATE("PKIX|certification path|subject alternative|SSLHandshake", "对方的证书未通过验证"),
    BROKER_REFUSED("the broker refused", "上游服务器拒绝了请求"),
    SESSION_LOST("^The broker no longer had the session", "上游服务器丢失了会话"),
    TOO_LARGE("^too large: it needs", "消息超过了所有消费者的报文大小上限"),
    NO_REASON(", with no reason given$", "消费者未给出原因"),
    HTTP_STATUS("^HTTP [\\d*]+", "对方返回了错误状态");

    private final Pattern pattern;
    private final String chinese;

    KnownFailure(String pattern, String chinese) {
        this.pattern = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE);
        this.chinese = chinese;
    }

    public static Optional<KnownFailure> of(String reported) {
        return Stream.of(values())
                .filter(each -> each.pattern.matcher(reported).find())
                .findFirst();
    }

    public String pattern() {
        return pattern.pattern();
    }

    public String chinese() {
        return chinese;
    }
}
