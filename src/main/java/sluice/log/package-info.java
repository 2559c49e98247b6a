/**
 * The log, as text or JSON lines on standard error. It is the provider behind SLF4J, and is called on any thread.
 */
@NullMarked
package sluice.log;

import org.jspecify.annotations.NullMarked;
