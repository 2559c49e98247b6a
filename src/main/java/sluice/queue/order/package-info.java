/** Decides which of a group's messages goes next: by age, priority, tenant and key. Shard thread only. */
@NullMarked
package sluice.queue.order;

import org.jspecify.annotations.NullMarked;
