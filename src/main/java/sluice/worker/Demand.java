package sluice.worker;

/**
 * What a worker asks of the server.
 *
 * @param capacity how many messages its handlers can have at once
 * @param prefetch the most that it wants to hold unsettled
 */
record Demand(String queue, String group, int capacity, int prefetch) {
    @Override
    public String toString() {
        return queue + "@" + group;
    }
}
