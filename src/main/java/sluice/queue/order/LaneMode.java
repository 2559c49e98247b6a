package sluice.queue.order;

import sluice.queue.log.Lane;

/** Which parts of its messages' lanes a queue goes by now. A message keeps its lane when this changes. */
public record LaneMode(boolean priorities, boolean tenants) {
    public static final LaneMode OFF = new LaneMode(false, false);

    public boolean isOn() {
        return priorities || tenants;
    }

    Lane apply(Lane lane) {
        boolean same = (priorities || lane.priority() == Lane.ORDINARY)
                && (tenants || lane.tenant().isEmpty());
        return same ? lane : new Lane(priorities ? lane.priority() : Lane.ORDINARY, tenants ? lane.tenant() : "");
    }

    int code() {
        return (priorities ? 1 : 0) | (tenants ? 2 : 0);
    }
}
