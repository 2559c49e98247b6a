package sluice.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls a bean's method for each message of a group. Returning acks the message, and an exception retries it.
 *
 * <p>The method takes the payload as {@code byte[]}, as a {@code String}, as a {@link SluiceMessage}, or as any other type,
 * which is mapped from JSON. A payload that cannot be mapped is rejected with the cause. A second parameter may take the
 * {@link SluiceMessage}. With a {@link #batchSize}, each parameter is a {@code List} of those.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface SluiceListener {
    /** The queue's name. It may hold placeholders such as {@code ${shop.queue}}, and so may the other texts. */
    String queue();

    String group() default "default";

    /** How many calls may run at once. The property {@code sluice.listener.concurrency.<queue>} overrides it. */
    int concurrency() default 1;

    /** The most messages in one call, up to 1,000. With 0, a call has one message and no list. */
    int batchSize() default 0;

    /** How long a message waits for its batch to fill. */
    String linger() default "50ms";

    /** Exceptions that make a dead letter at once. */
    Class<? extends Throwable>[] rejectOn() default {};

    /** Exceptions that ask the server to slow down, and spend no attempt. */
    Class<? extends Throwable>[] busyOn() default {};
}
