package sluice.queue.spec;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Defines a field that users set, on the record component that holds it. The JSON and HOCON reader, the writer, the
 * OpenAPI schema, the command's option and the dashboard's form all follow from it.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Setting {
    /** What users write, and the Java type that holds it. */
    enum Type {
        /** A String that follows {@link Names}. */
        NAME,
        /** A String that is one topic level. */
        SHARE_NAME,
        FILTER,
        EXPRESSION,
        /** A JsonNode, which {@link Position} reads when the time is known. */
        POSITION,
        BOOLEAN,
        /** An enum. */
        CHOICE,
        /** A {@code Set} of an enum. Its fallback has commas between the words. */
        CHOICES,
        /** An int or a long. */
        INTEGER,
        /** A double. */
        NUMBER,
        /** A long, in milliseconds. */
        DURATION,
        /** A long, in bytes. */
        SIZE,
        /** A {@code Map<String, Integer>}, empty unless given. The limits apply to its values. */
        INTEGERS_BY_NAME,
        /** A {@link RetryPolicy.Backoff}: a list of durations, or an object. */
        BACKOFF,
        /** A record of more settings. */
        OBJECT,
        /** A record of more settings, or null for {@code false}. With the fallback "true" it is on unless turned off. */
        FEATURE
    }

    String name();

    Type type();

    /**
     * The default, as a user would write it. Without one, an absent field is null. The words {@code auto} (0),
     * {@code infinity} and {@code none} (null) may be written in just the fields that have them as their default.
     */
    String fallback() default "";

    boolean required() default false;

    double min() default 1;

    double max() default Long.MAX_VALUE;

    /** The command's options, separated by spaces, if not the path with hyphens. */
    String flags() default "";

    /** The part of the dashboard's form that shows a top-level field: the string {@code section.<this>} is its title. */
    String section() default "";

    /** A label, and one line of help. Only an OBJECT goes without. */
    String[] en() default {};

    /** The same in Simplified Chinese. */
    String[] zh() default {};
}
