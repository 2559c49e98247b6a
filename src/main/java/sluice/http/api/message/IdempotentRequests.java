package sluice.http.api.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.engine.publish.IdempotencyKeys;
import sluice.engine.state.OriginToken;
import sluice.http.rest.ApiError;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Schema;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The {@code Idempotency-Key} header: a request that is sent again publishes nothing twice, and gets the first reply. */
final class IdempotentRequests {
    interface Publishing {
        /** @param token null for a request without the header */
        Future<Reply> run(@Nullable OriginToken token);
    }

    private static final String HEADER = "Idempotency-Key";
    private static final int MAX_KEY_CHARS = 255;
    private static final int NAME_BYTES = 18;

    static final Schema HEADERS = Schema.object()
            .field(
                    HEADER,
                    Schema.TEXT.about(
                            "For 24 hours, the same key with the same body stores nothing and gives the first reply. With another body it is 422"));

    private final IdempotencyKeys keys;

    /** By name, the end of the latest request under way. A repeat waits for it; one at another node is stored once by its token. */
    private final Map<String, CompletableFuture<Void>> underWay = new ConcurrentHashMap<>();

    IdempotentRequests(IdempotencyKeys keys) {
        this.keys = keys;
    }

    Future<Reply> run(Call call, Publishing publishing) {
        String key = call.header(HEADER);
        if (key == null) {
            return publishing.run(null);
        }
        if (key.isEmpty() || key.length() > MAX_KEY_CHARS) {
            throw Refusal.badRequest("The header " + HEADER + " must have from 1 to " + MAX_KEY_CHARS + " characters.");
        }
        byte[] owner = digest(Json.object().put("api_key", call.actor()).put("key", key));
        String name = Base64.getEncoder().encodeToString(Arrays.copyOf(owner, NAME_BYTES));
        byte[] fingerprint = digest(call.body());
        CompletableFuture<Void> ended = new CompletableFuture<>();
        CompletableFuture<Void> before = underWay.put(name, ended);
        return (before == null ? Future.<Void>succeededFuture() : call.await(before))
                .compose(alone -> call.await(keys.begin(name, fingerprint)))
                .compose(first -> {
                    if (!Arrays.equals(first.fingerprint(), fingerprint)) {
                        throw new ApiError(
                                422,
                                "IDEMPOTENCY_KEY_REUSED",
                                "The " + HEADER + " " + Text.quote(key)
                                        + " has been used with another body within 24 hours. Nothing was published.");
                    }
                    return first.reply().length > 0
                            ? Future.succeededFuture(replay(first.reply()))
                            : publishing.run(first.token()).compose(reply -> remember(call, first, reply));
                })
                .andThen(outcome -> {
                    underWay.remove(name, ended);
                    ended.complete(null);
                });
    }

    /**
     * A 429 or a 503 asks for the request again, so it is not remembered. Nor is a failure to remember reported: the
     * messages are stored, and the shards would know a repeat by its token.
     */
    private Future<Reply> remember(Call call, IdempotencyKeys.Request request, Reply reply) {
        if (reply.status() >= 400) {
            return Future.succeededFuture(reply);
        }
        ByteWriter out = new ByteWriter((int) reply.bytes() + 4).putVar(reply.status());
        reply.body().forEach(piece -> out.putRaw(piece, 0, piece.length));
        return call.await(keys.finish(request, out.toBytes())).map(reply).otherwise(reply);
    }

    private static Reply replay(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        int status = in.getVarInt();
        return new Reply(
                status,
                Map.of("Content-Type", "application/json", "Idempotent-Replayed", "true"),
                Arrays.copyOfRange(stored, in.position(), stored.length));
    }

    /** The same for JSON that differs only in spacing or in the order of fields. */
    private static byte[] digest(JsonNode json) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            Json.MAPPER
                    .writer()
                    .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
                    .writeValue(new DigestOutputStream(OutputStream.nullOutputStream(), digest), json);
            return digest.digest();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
