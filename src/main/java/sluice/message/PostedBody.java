package sluice.message;

import org.jspecify.annotations.Nullable;

/** The body of a webhook request, with the trace that its headers name. */
public record PostedBody(byte[] bytes, @Nullable TraceContext trace) {}
