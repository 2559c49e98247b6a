/**
 * Applies the doctor's cures during an incident, one bounded step at a time, and takes them back. All that it
 * remembers is in the incident's timeline and the group's stored overrides, so it carries on after a crash. It runs on
 * the sampling thread, and only decides: its caller sends the steps to the shards.
 */
@NullMarked
package sluice.insight.autopilot;

import org.jspecify.annotations.NullMarked;
