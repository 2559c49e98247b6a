/**
 * Makes a node's routes answer for its whole cluster: forwards the calls that only the first shard's owner can answer,
 * and answers them there. Runs on the HTTP event loop.
 */
@NullMarked
package sluice.http.cluster;

import org.jspecify.annotations.NullMarked;
