package sluice.worker;

import org.jspecify.annotations.Nullable;

/** Thrown by a handler to name its message's outcome. The server records the exception's message as the reason. */
public final class OutcomeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final SluiceOutcome outcome;

    public OutcomeException(SluiceOutcome outcome, String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
        this.outcome = outcome;
    }

    public SluiceOutcome outcome() {
        return outcome;
    }
}
