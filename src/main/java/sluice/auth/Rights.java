package sluice.auth;

import sluice.message.TopicFilter;

/** What one client may do. Safe on any thread, and always answers by the latest reload. */
public interface Rights {
    /** Also for a will and a retained message. */
    boolean mayPublish(String topic);

    /** Whether any topic of the filter is allowed. Each delivery must still pass {@link #mayReceive}. */
    boolean maySubscribe(TopicFilter filter);

    boolean mayReceive(String topic);

    /** Whether every topic of the filter is allowed: for a queue, whose messages cannot be withheld one by one. */
    boolean mayReadAll(TopicFilter filter);

    /**
     * False once a reload has removed the client's user, changed its password or its authenticator, or ended the anonymous access by which
     * it came in. Its connection should then be closed.
     */
    boolean stillAdmitted(boolean loopbackListener);
}
