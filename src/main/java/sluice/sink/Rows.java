package sluice.sink;

import java.util.List;

/**
 * The rows, points or entries that one message becomes.
 *
 * @param bytes roughly the memory of those that {@code for_each} made, which the message's own size does not bound
 */
public record Rows<R>(List<R> each, long bytes) {}
