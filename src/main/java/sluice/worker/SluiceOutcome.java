package sluice.worker;

/** What became of a message. A handler that returns gives {@link #ACK}, and one that throws gives {@link #RETRY}. */
public enum SluiceOutcome {
    /** Done. */
    ACK,
    /** Failed; try again after the group's backoff. */
    RETRY,
    /** Can never succeed; make it a dead letter now. */
    REJECT,
    /** Not worth doing. */
    IGNORE,
    /** Slow down; no attempt is spent. */
    BUSY;

    /** For a handler to throw: {@code throw SluiceOutcome.REJECT.because("no such customer")}. */
    public OutcomeException because(String reason) {
        return new OutcomeException(this, reason, null);
    }
}
