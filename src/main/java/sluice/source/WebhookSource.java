package sluice.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.auth.FailedLogins;
import sluice.message.Message;
import sluice.message.PostedBody;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.source.SourceStatus.Cause;
import sluice.source.SourceStatus.State;

/** The webhook without its HTTP: checks the token, reads bodies, stores their messages and counts. Never blocks. */
public final class WebhookSource {
    static final String NAME = "webhook";

    private record Standing(State state, long sinceMs) {}

    private final Intake intake;
    private final SourceMeter meter;
    private final PartlyStored partlyStored;
    private final FailedLogins guesses;

    private volatile List<String> tokens = List.of();
    private volatile Standing standing;

    WebhookSource(Intake intake, InstantSource clock) {
        this.intake = intake;
        meter = new SourceMeter(NAME, clock);
        partlyStored = new PartlyStored(MonotonicClock.SYSTEM);
        guesses = new FailedLogins(FailedLogins.Limit.DEFAULT, MonotonicClock.SYSTEM);
        standing = new Standing(State.UP, clock.millis());
    }

    void setTokens(List<String> tokens) {
        this.tokens = tokens;
    }

    /** Why a request's body is not worth reading, or null if it is. */
    public @Nullable Refusal admit(@Nullable String presented, String host) {
        List<String> valid = tokens;
        if (valid.isEmpty()) {
            String message = "The webhook is off. Set sources.webhook.token in the config file, and reload.";
            meter.failed("webhook_off", message);
            return Refusal.notFound(message);
        }
        if (guesses.blockedForMs(host, NAME) > 0) {
            String message = "Too many different wrong tokens came from " + host + ". Try again in a minute.";
            meter.rejected(new Rejection(Cause.WRONG_TOKEN, message));
            return new Refusal(Refusal.Code.TOO_MANY_REQUESTS, message);
        }
        if (presented == null) {
            return reject(
                    new Rejection(Cause.WRONG_TOKEN, "The request from " + host + " has no x-mqtt-token header."));
        }
        // The time that isEqual takes depends on the length of its first argument alone.
        if (valid.stream()
                .noneMatch(token -> MessageDigest.isEqual(presented.getBytes(UTF_8), token.getBytes(UTF_8)))) {
            guesses.record(host, NAME, presented);
            return reject(new Rejection(
                    Cause.WRONG_TOKEN, "The x-mqtt-token from " + host + " is not sources.webhook.token."));
        }
        return null;
    }

    /** Counts a body that HTTP's own limits turned away. */
    public void turnedAway(Refusal refusal) {
        boolean passes = refusal.code() == Refusal.Code.TOO_MANY_REQUESTS;
        meter.rejected(new Rejection(passes ? Cause.FULL : Cause.TOO_LARGE, refusal.getMessage()));
    }

    /** Stores several requests' messages together. Never fails: it gives null for each body that is synced. */
    public CompletableFuture<List<@Nullable Refusal>> ingest(List<PostedBody> bodies) {
        if (intake.isFull()) {
            Rejection full = new Rejection(
                    Cause.FULL, "Messages arrive faster than the disk or the subscribers take them. Try again.");
            List<@Nullable Refusal> refusals = new ArrayList<>();
            bodies.forEach(body -> refusals.add(reject(full)));
            return CompletableFuture.completedFuture(refusals);
        }
        List<Message> messages = new ArrayList<>(bodies.size());
        List<Request> requests = new ArrayList<>(bodies.size());
        for (PostedBody body : bodies) {
            requests.add(new Request(body, messages));
        }

        return intake.store(messages, null, meter).thenApply(results -> {
            noteState(results);
            Iterator<@Nullable Rejection> each = results.iterator();
            List<@Nullable Refusal> refusals = new ArrayList<>(requests.size());
            requests.forEach(request -> refusals.add(request.finish(each)));
            return refusals;
        });
    }

    private void noteState(List<@Nullable Rejection> results) {
        State state = results.stream().anyMatch(result -> result != null && result.passes()) ? State.BLOCKED : State.UP;
        if (!results.isEmpty() && state != standing.state()) {
            standing = new Standing(state, meter.nowMs());
        }
    }

    private Refusal reject(Rejection rejection) {
        meter.rejected(rejection);
        return rejection.toRefusal();
    }

    /** Null while it is off. */
    @Nullable
    SourceStatus status() {
        Standing now = standing;
        return tokens.isEmpty() ? null : meter.status(NAME, "/internal/mqtt/ingest", now.state(), now.sinceMs(), 0, 0);
    }

    /** One body on its way. If any part of it is malformed, none of it is stored. */
    private final class Request {
        private final byte[] bytes;
        private List<Message> messages = List.of();
        private int otherEvents;
        private BitSet stored = new BitSet(0);
        private @Nullable Rejection rejection;

        /** Adds the messages that are still to be stored to the batch. */
        Request(PostedBody body, List<Message> batch) {
            bytes = body.bytes();
            try {
                WebhookBody read = WebhookBody.read(bytes, intake.zone(), meter.nowMs());
                read.messages().forEach(intake::check);
                List<Message> events =
                        read.clientEvents().stream().filter(intake::isWanted).toList();
                events.forEach(intake::checkLimits);
                // Events come last, so that a repeat of the body numbers its messages alike whether or not they are
                // wanted.
                messages =
                        Stream.concat(read.messages().stream(), events.stream()).toList();
                otherEvents = read.otherEvents() - events.size();
                read.leftOut().stream()
                        .limit(1)
                        .forEach(problem ->
                                meter.failed("source_property_left_out", "A message is kept without " + problem));
            } catch (Refusal refusal) {
                rejection = new Rejection(Cause.BAD_BODY, refusal.getMessage());
            } catch (Rejection e) {
                rejection = e;
            }
            if (messages.size() > 1) {
                stored = partlyStored.take(bytes);
            }
            for (int i = stored.nextClearBit(0); i < messages.size(); i = stored.nextClearBit(i + 1)) {
                batch.add(intake.traced(messages.get(i), body.trace()));
            }
        }

        /** Takes its own results. A refusal that passes outranks one that does not, so that the sender tries again. */
        @Nullable
        Refusal finish(Iterator<@Nullable Rejection> results) {
            int count = messages.size();
            for (int i = stored.nextClearBit(0); i < count; i = stored.nextClearBit(i + 1)) {
                Rejection result = results.next();
                if (result == null) {
                    stored.set(i);
                } else if (rejection == null || (result.passes() && !rejection.passes())) {
                    rejection = result;
                }
            }
            if (rejection == null) {
                meter.otherEvents(otherEvents);
                return null;
            }
            if (stored.isEmpty()) {
                return reject(rejection);
            }
            partlyStored.remember(bytes, stored);
            return reject(new Rejection(
                    rejection.reason(),
                    rejection.getMessage() + ". " + stored.cardinality() + " of the " + count
                            + " messages are stored; sending the same body again tries only the rest."));
        }
    }
}
