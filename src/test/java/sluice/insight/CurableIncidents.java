package sluice.insight;

import static sluice.insight.Scenario.incident;
import static sluice.insight.Ward.Staff.PULLERS;
import static sluice.insight.Ward.Staff.SINK;
import static sluice.insight.Ward.Staff.SUBSCRIBERS;

import java.util.List;

/** Incidents in which a cure that loses nothing can bring new messages back within the deadline. The causes are model-labelled. */
final class CurableIncidents {
    static final List<Scenario> ALL = List.of(
            incident("a slow downstream behind a low prefetch")
                    .among(SUBSCRIBERS)
                    .from(CurableIncidents::spareThreads)
                    .then(CurableIncidents::slowDown),
            incident("a surge behind a low prefetch")
                    .among(SUBSCRIBERS)
                    .from(CurableIncidents::spareThreads)
                    .then(ward -> ward.overload(1.5, 4)),
            incident("a slow downstream and lost workers")
                    .among(SUBSCRIBERS)
                    .withSeveral()
                    .from(CurableIncidents::spareThreads)
                    .then(ward -> {
                        slowDown(ward);
                        ward.lose(ward.workers / 2);
                    }),
            incident("a slow downstream behind a sink's limit").among(SINK).then(CurableIncidents::slowDown),
            incident("a surge behind a sink's limit").among(SINK).then(ward -> ward.overload(1.5, 4)),
            incident("a burst")
                    .then(ward ->
                            ward.clinic.burst((int) (ward.capacity() * ward.unitMs() / 1000 * ward.between(3, 5)))),
            incident("the backlog of a pause")
                    .then(ward -> backlogOf(ward, () -> ward.edit("paused = true"), () -> ward.edit("paused = false"))),
            incident("the backlog of lost workers")
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> backlogOf(ward, () -> ward.lose(ward.workers), () -> ward.hire(ward.workers))),
            incident("the backlog of a surge").then(ward -> {
                double usual = ward.clinic.rate;
                backlogOf(ward, () -> ward.overload(1.5, 2), () -> ward.clinic.rate = usual);
            }),
            incident("a downstream that collapses under a burst")
                    .among(SUBSCRIBERS, SINK)
                    .from(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        ward.crowding = ward.between(1.6, 2);
                        spareThreads(ward);
                        ward.edit("prefetch = " + 4 * ward.threads + ", max_inflight = " + 4 * ward.downstreamSlots);
                    })
                    .then(ward -> ward.clinic.burst(10 * ward.downstreamSlots)));

    private CurableIncidents() {}

    /** The workers have far more threads than the group's prefetch lets them use. */
    private static void spareThreads(Ward ward) {
        if (ward.staff == SUBSCRIBERS) {
            ward.edit("prefetch = " + ward.threads);
            ward.lose(ward.workers);
            for (int i = 0; i < ward.workers; i++) {
                ward.clinic.hire(100 * ward.threads, ward.clinic.work);
            }
        }
    }

    /** Too slow to keep up, though a call still takes well under the deadline. */
    private static void slowDown(Ward ward) {
        ward.serviceMs = Math.min(ward.serviceMs * ward.between(1.5, 6) / ward.load(), ward.unitMs() / 8.0);
    }

    /** The incident counts from the end of the trouble, since nothing can help before that. */
    private static void backlogOf(Ward ward, Runnable trouble, Runnable end) {
        trouble.run();
        ward.run(ward.between(4, 6));
        end.run();
    }
}
