package sluice.insight.alert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import org.jspecify.annotations.Nullable;
import sluice.setting.Json;
import sluice.setting.Refusal;

/**
 * Why a webhook did not take a post.
 *
 * @param problem free of the URL and of any text that the receiver wrote, which may repeat it
 * @param lasting whether another attempt would fare no better
 * @param retryAfterMs how long the receiver asks to be left alone; 0 if it does not say
 */
record PostFailure(String problem, boolean lasting, long retryAfterMs) {
    /** Feishu may send this code, its rate limit, with the status 400. */
    private static final long FEISHU_RATE_LIMIT = 11232;

    static PostFailure passing(String problem) {
        return new PostFailure(problem, false, 0);
    }

    /** Null if the reply is a success. */
    static @Nullable PostFailure in(int status, @Nullable String retryAfter, byte[] body, WebhookFormat format) {
        JsonNode reply = jsonOrMissing(body);
        long code = errorCode(reply, format);
        if (status / 100 != 2) {

            return new PostFailure(
                    "HTTP " + status + (code == 0 ? "" : ", error code " + code),
                    status < 500 && status != 408 && status != 429 && code != FEISHU_RATE_LIMIT,
                    retryAfter != null && retryAfter.matches("\\d{1,9}") ? 1000 * Long.parseLong(retryAfter) : 0);
        }
        if (code != 0) {
            return passing("error code " + code + " in its reply");
        }
        if (!reply.path("ok").asBoolean(true) || !reply.path("success").asBoolean(true)) {
            return passing("its reply says that it failed");
        }
        return reply.isObject() || format == WebhookFormat.JSON || format == WebhookFormat.SLACK
                ? null
                : new PostFailure("its reply is not JSON; check alerts.webhook.format", true, 0);
    }

    /** DingTalk and WeCom call it errcode, and Feishu code. Other receivers often mean success by a code of 1 or 200. */
    private static long errorCode(JsonNode reply, WebhookFormat format) {
        long code = reply.path("code").asLong();
        return reply.path("errcode").asLong(format == WebhookFormat.FEISHU || code >= 400 ? code : 0);
    }

    private static JsonNode jsonOrMissing(byte[] body) {
        try {
            return Json.read(body);
        } catch (Refusal notJson) {
            return MissingNode.getInstance();
        }
    }
}
