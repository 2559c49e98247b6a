package sluice.queue.order;

import sluice.queue.log.StoredMessage;
import sluice.queue.progress.Failure;

/** An unfinished message that may go out now, with its failures so far. */
public record Work(StoredMessage message, Failure failure, boolean retry) {
    public boolean isFirstAttempt() {
        return failure.attempts() == 0;
    }
}
