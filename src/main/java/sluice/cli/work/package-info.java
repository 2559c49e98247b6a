/**
 * {@code sluice work}, which makes a worker of any program. Programs are run from the threads of the worker library.
 */
@NullMarked
package sluice.cli.work;

import org.jspecify.annotations.NullMarked;
