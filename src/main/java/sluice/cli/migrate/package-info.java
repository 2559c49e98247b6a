/** Turns another broker's config files into one for Sluice that lets in no more than they did. Runs on the main thread. */
@NullMarked
package sluice.cli.migrate;

import org.jspecify.annotations.NullMarked;
