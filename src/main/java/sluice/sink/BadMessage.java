package sluice.sink;

import sluice.queue.delivery.Outcome;

/** A message can never be written as the sink is set up. The text becomes its dead letter's reason. */
public final class BadMessage extends Exception {
    private static final long serialVersionUID = 1L;

    private final Outcome outcome;
    private final Verdict.Fault fault;

    public BadMessage(String reason) {
        this(reason, Outcome.REJECT, Verdict.Fault.VALUE);
    }

    private BadMessage(String reason, Outcome outcome, Verdict.Fault fault) {
        super(reason, null, false, false);
        this.outcome = outcome;
        this.fault = fault;
    }

    static BadMessage unreadable(String reason) {
        return new BadMessage(reason, Outcome.REJECT, Verdict.Fault.MESSAGE);
    }

    /** An empty payload is how MQTT clears a retained message. It holds nothing that a dead letter could save. */
    static BadMessage empty() {
        return new BadMessage("the payload is empty", Outcome.IGNORE, Verdict.Fault.MESSAGE);
    }

    static BadMessage noItems() {
        return new BadMessage("the array of for_each is empty", Outcome.IGNORE, Verdict.Fault.MESSAGE);
    }

    BadMessage inItem(int index) {
        return new BadMessage("item " + index + ": " + getMessage(), outcome, fault);
    }

    public Verdict verdict() {
        return Verdict.of(outcome, String.valueOf(getMessage()), fault);
    }
}
