package sluice.worker;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Hears what a worker does, on the worker's threads. Unless overridden, each method logs to {@link System.Logger}. */
public interface WorkerEvents {
    /** @param what a sentence that names the group and the server */
    default void connected(String what) {
        log().log(Level.INFO, what);
    }

    /**
     * The connection has ended or could not be made, and the worker will try again. A repeat of the same cause is not
     * reported.
     *
     * @param refused whether the server refused the login or the queue, which waiting alone will not mend
     */
    default void disconnected(String why, boolean refused) {
        log().log(refused ? Level.ERROR : Level.WARNING, why);
    }

    /** @param cause what the handler threw, unless it only named an outcome */
    default void settled(SluiceMessage message, SluiceOutcome outcome, String reason, @Nullable Throwable cause) {
        if (outcome == SluiceOutcome.RETRY || outcome == SluiceOutcome.REJECT) {
            log().log(
                            Level.WARNING,
                            outcome + " of message " + message.id() + ", attempt " + message.attempt() + ": "
                                    + reason.replaceAll("\\p{Cntrl}", " "),
                            cause);
        }
    }

    private static System.Logger log() {
        return System.getLogger(SluiceWorker.class.getName());
    }
}
