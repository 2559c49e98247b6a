package sluice.setting;

import java.util.concurrent.CompletionException;

/** A request that Sluice turns down, with a sentence for the user that names the cause. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Spelled as the REST API spells them. */
    public enum Code {
        BAD_REQUEST,
        NOT_FOUND,
        ALREADY_EXISTS,
        MAX_QUEUE_COUNT_REACHED,
        FORBIDDEN,
        TOO_MANY_REQUESTS,
        SERVICE_UNAVAILABLE
    }

    private final Code code;
    private final String field;
    private final transient Wording wording;

    public Refusal(Code code, String message) {
        this(code, Wording.plain(message));
    }

    public Refusal(Code code, Wording wording) {
        this(code, "", wording);
    }

    /** @param wording with the field in it already */
    public Refusal(Code code, String field, Wording wording) {
        super(wording.english(), null, false, false);
        this.wording = wording;
        this.code = code;
        this.field = field;
    }

    public static Refusal badRequest(String message) {
        return new Refusal(Code.BAD_REQUEST, message);
    }

    public static Refusal badRequest(Wording wording) {
        return new Refusal(Code.BAD_REQUEST, wording);
    }

    public static Refusal badField(String field, String problem) {
        return badField(field, Wording.plain(problem));
    }

    public static Refusal badField(String field, Wording problem) {
        return new Refusal(Code.BAD_REQUEST, field, problem.about(field));
    }

    public static Refusal notFound(Wording wording) {
        return new Refusal(Code.NOT_FOUND, wording);
    }

    public static Refusal notFound(String message) {
        return new Refusal(Code.NOT_FOUND, message);
    }

    public Wording wording() {
        return wording;
    }

    /** Whether that failure, or the one that it wraps for a future, is a refusal for this problem. */
    public static boolean isFor(Problem problem, Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return cause instanceof Refusal refusal && refusal.wording.problem().equals(Fields.word(problem));
    }

    public Code code() {
        return code;
    }

    /** The dotted path of the field at fault, by which the config reader finds its line; empty if there is none. */
    public String field() {
        return field;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    public static Refusal stopping() {
        return new Refusal(Code.SERVICE_UNAVAILABLE, Problem.STOPPING.with());
    }
}
