package sluice.spring;

import org.jspecify.annotations.Nullable;

/** A message was not published, or it is not known whether it was. */
public final class SluicePublishException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean mayBeStored;

    SluicePublishException(String message, boolean mayBeStored, @Nullable Throwable cause) {
        super(message, cause);
        this.mayBeStored = mayBeStored;
    }

    /** If so, publishing it again could store it twice, unless it has an idempotency key. */
    public boolean mayBeStored() {
        return mayBeStored;
    }
}
