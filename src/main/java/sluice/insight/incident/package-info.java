/**
 * Keeps the record of each spell of trouble in a group: its cause, what was done and what it cost. It runs on the
 * sampling thread, and has no clock of its own.
 */
@NullMarked
package sluice.insight.incident;

import org.jspecify.annotations.NullMarked;
