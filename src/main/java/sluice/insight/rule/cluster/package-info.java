/** Rules about shards, nodes and Kafka. They run on the sampling thread. */
@NullMarked
package sluice.insight.rule.cluster;

import org.jspecify.annotations.NullMarked;
