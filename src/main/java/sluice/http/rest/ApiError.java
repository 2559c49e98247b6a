package sluice.http.rest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Wording;

/** A failed request, as a status and EMQX's error body. */
public final class ApiError extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(ApiError.class);

    static final Schema SCHEMA = Schema.object()
            .required("code", Schema.TEXT.about("Such as BAD_REQUEST or NOT_FOUND"))
            .required("message", Schema.TEXT.about("The cause"))
            .field("problem", Schema.TEXT.about("What exactly is wrong, such as no_queue, where the cause has a code"))
            .field("values", Schema.MAP.about("The values in the problem's sentence, by name"))
            .field("message_zh", Schema.TEXT.about("With a problem, the message in Chinese"))
            .field("field", Schema.TEXT.about("The dotted path of the field at fault"))
            .field("reason_code", Schema.INTEGER.about("On the publish routes, MQTT's code for the cause"));

    private final int status;
    private final ObjectNode body;

    public ApiError(int status, String code, String message) {
        super(message, null, false, false);
        this.status = status;
        body = Json.object().put("code", code).put("message", message);
    }

    /** Anything but a refusal is a bug: it is logged, and the caller learns nothing of it. */
    public static ApiError of(Throwable failure) {
        if (failure instanceof CompletionException && failure.getCause() != null) {
            return of(failure.getCause());
        }
        if (failure instanceof ApiError error) {
            return error;
        }
        if (failure instanceof Refusal refusal) {
            String code = refusal.code() == Refusal.Code.FORBIDDEN
                    ? "UNAUTHORIZED_ROLE"
                    : refusal.code().name();
            return new ApiError(status(refusal.code()), code, refusal.getMessage()).describing(refusal);
        }
        LOG.error("http_request_failed", failure);
        return new ApiError(500, "INTERNAL_ERROR", "An internal error occurred; the server's log has it.");
    }

    private ApiError describing(Refusal refusal) {
        Wording wording = refusal.wording();
        if (!wording.problem().isEmpty()) {
            body.put("problem", wording.problem()).put("message_zh", wording.chinese());
            wording.values().forEach(body.putObject("values")::put);
        }
        if (!refusal.field().isEmpty()) {
            body.put("field", refusal.field());
        }
        return this;
    }

    private static int status(Refusal.Code code) {
        return switch (code) {
            case BAD_REQUEST, ALREADY_EXISTS, MAX_QUEUE_COUNT_REACHED -> 400;
            case FORBIDDEN -> 403;
            case NOT_FOUND -> 404;
            case TOO_MANY_REQUESTS -> 429;
            case SERVICE_UNAVAILABLE -> 503;
        };
    }

    public ApiError withReasonCode(int reasonCode) {
        body.put("reason_code", reasonCode);
        return this;
    }

    public ObjectNode body() {
        return body;
    }

    public Reply reply() {
        Reply reply = Reply.json(status, body);
        return status == 401 ? reply.with("WWW-Authenticate", "Basic realm=\"Sluice\", charset=\"UTF-8\"") : reply;
    }
}
