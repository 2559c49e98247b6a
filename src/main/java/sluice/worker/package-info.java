/**
 * The Java worker library, which {@code sluice work} also runs on. The module {@code workers/sluice-worker} packs this
 * * package alone, so it may use nothing but the JDK. Its public classes are an API. A worker has a thread that reads,
 * one  * that writes, a timer, and one thread for each handler that may run at once.
 */
@NullMarked
package sluice.worker;

import org.jspecify.annotations.NullMarked;
