package sluice.cluster.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import sluice.setting.Refusal;

/** What must hold in every run. */
enum Invariant {
    NOTHING_ACKED_IS_LOST,
    QOS_2_IS_ONCE,
    A_WILL_IS_STORED_ONCE,
    A_RESEND_IS_STORED_ONCE,
    A_CONNECTIONS_ORDER_HOLDS,
    A_KEYS_ORDER_HOLDS,
    DEDUPE_IS_EXACT,
    NOTHING_SCHEDULED_IS_EARLY,
    CANCELLED_OR_PUBLISHED,
    A_KEY_KEEPS_ITS_LIMIT,
    THE_LEDGER_BALANCES,
    REPLICAS_AGREE,
    SERVICE_RESUMES,
    SHARDS_SPREAD_AGAIN,
    NO_INTERNAL_ERROR;

    /** Not thrown, since a future would swallow it. A run is on one thread, and reads this after each stretch. */
    static final ThreadLocal<List<String>> VIOLATIONS = ThreadLocal.withInitial(ArrayList::new);

    void check(boolean holds, Supplier<String> evidence) {
        if (!holds) {
            VIOLATIONS.get().add(this + ": " + evidence.get());
        }
    }

    /** A request may fail only with a refusal that has a cause outside the code. */
    static Throwable refusalIn(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        NO_INTERNAL_ERROR.check(cause instanceof Refusal, () -> cause + " at " + List.of(cause.getStackTrace()));
        checkReason(String.valueOf(cause.getMessage()));
        return cause;
    }

    static void checkReason(String reason) {
        NO_INTERNAL_ERROR.check(!reason.contains("internal error"), () -> reason);
    }
}
