package sluice.insight;

import static sluice.insight.Scenario.incident;
import static sluice.insight.Ward.Staff.PULLERS;
import static sluice.insight.Ward.Staff.SUBSCRIBERS;

import java.util.List;
import sluice.insight.finding.Code;
import sluice.queue.delivery.Outcome;
import sluice.simulation.SimulatedWorker;

/** Groups in which an earlier trouble, a setting or an odd worker points to the wrong cause. */
final class MisleadingIncidents {
    static final List<Scenario> HEALTHY = List.of(
            incident("waves").then(ward -> {
                double period = ward.between(0.5, 3);
                for (int i = 0; i < 100; i++) {
                    double load = 0.45 + 0.35 * Math.sin(2 * Math.PI * 0.05 * i / period);
                    ward.after(0.05 * i, () -> ward.clinic.rate = load * ward.capacity());
                }
            }),
            incident("slower, but keeping up")
                    .from(ward -> ward.overload(0.1, 0.15))
                    .then(ward -> ward.serviceMs *= 4),
            incident("scaling up").among(SUBSCRIBERS, PULLERS).then(ward -> ward.hire(2 * ward.workers)),
            incident("unequal workers")
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .from(ward -> {
                        ward.slowOddWorkers(3);
                        ward.overload(0.3, 0.4);
                    }),
            incident("draining after a pause")
                    .from(ward -> ward.spell(() -> ward.edit("paused = true"), () -> ward.edit("paused = false"))),
            incident("draining after workers return")
                    .among(SUBSCRIBERS)
                    .from(ward -> ward.spell(() -> ward.lose(ward.workers), () -> ward.hire(ward.workers))),
            incident("draining after a surge").from(MisleadingIncidents::pastSurge),
            incident("draining after a slowdown").from(MisleadingIncidents::pastSlowdown),
            incident("draining at a rate limit")
                    .from(ward -> {
                        ward.overload(0.2, 0.4);
                        ward.limitRate(0.8 * ward.capacity());
                    })
                    .then(ward -> ward.clinic.burst((int) (ward.capacity() * ward.windowMs / 1000))),
            incident("draining, newest first")
                    .from(ward -> ward.edit("order = fresh_first"))
                    .then(ward -> ward.clinic.burst((int) (ward.capacity() * ward.windowMs / 1000))));

    static final List<Scenario> SICK = List.of(
            incident("max_inflight is lowered", Code.UNDER_CAPACITY)
                    .withSeveral()
                    .then(ward -> ward.edit(
                            "max_inflight = " + Math.max(1, (int) (ward.workers * ward.threads * ward.load() / 2)))),
            incident("prefetch is lowered", Code.UNDER_CAPACITY)
                    .among(SUBSCRIBERS)
                    .from(ward -> ward.rehire(4 * ward.threads))
                    .then(ward -> ward.edit("prefetch = 1")),
            incident("two workers fail", Code.STUCK_CONSUMER)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .then(ward -> ward.oddWorkers = result ->
                            new SimulatedWorker.Result(result.tookMs(), Outcome.RETRY, "no space left on device")),
            incident("two workers crawl", Code.STUCK_CONSUMER)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .from(ward -> ward.overload(0.85, 0.9))
                    .then(ward -> ward.slowOddWorkers(20)),
            incident("half the workers hang", Code.STUCK_CONSUMER)
                    .among(SUBSCRIBERS)
                    .withSeveral()
                    .then(ward -> ward.hang(ward.workers / 2)),
            incident("all workers hang", Code.STUCK_CONSUMER).among(SUBSCRIBERS).then(ward -> ward.hang(ward.workers)),
            incident("workers die one by one", Code.CONSUMERS_LOST)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .then(ward -> {
                        for (int i = 1; i < ward.workers; i++) {
                            ward.after(0.6 * i / ward.workers, () -> ward.lose(1));
                        }
                    }),
            incident("too few come back", Code.CONSUMERS_LOST)
                    .among(SUBSCRIBERS)
                    .withSeveral()
                    .then(ward -> {
                        ward.lose(ward.workers);
                        ward.after(0.3, () -> ward.hire(1));
                    }),
            incident("some calls take very long", Code.SLOW_DOWNSTREAM).then(ward -> {
                double factor = 4 * ward.between(2, 3) / ward.load();
                ward.everyWorker = result -> ward.clinic.sim.random.nextDouble() < 0.25
                        ? SimulatedWorker.Result.ack(ward.clinic.about(factor * ward.serviceMs, 0))
                        : result;
            }),
            incident("slowdown under a generous rate limit", Code.SLOW_DOWNSTREAM)
                    .from(ward -> ward.limitRate(ward.capacity()))
                    .then(ward -> ward.slowDown(2, 6)),
            incident("slowdown as traffic falls", Code.SLOW_DOWNSTREAM).then(ward -> {
                ward.clinic.rate *= 0.6;
                ward.slowDown(2, 6);
            }),
            incident("slowdown with ordered keys", Code.SLOW_DOWNSTREAM)
                    .from(MisleadingIncidents::orderedKeys)
                    .then(ward -> ward.slowDown(2, 6)),
            incident("slowdown behind a ttl", Code.SLOW_DOWNSTREAM)
                    .from(ward -> ward.edit("ttl = " + ward.windowMs / 2 + "ms"))
                    .then(ward -> ward.slowDown(2, 6)),
            incident("slowdown after a surge", Code.SLOW_DOWNSTREAM)
                    .from(ward -> ward.drainAfter(MisleadingIncidents::pastSurge))
                    .then(ward -> ward.slowDown(2, 6)),
            incident("slowdown while an old backlog drains", Code.SLOW_DOWNSTREAM)
                    .from(MisleadingIncidents::oldBacklog)
                    .then(ward -> ward.slowDown(2, 6)),
            incident("surge while an old backlog drains", Code.PRODUCER_SURGE)
                    .from(MisleadingIncidents::oldBacklog)
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge after a slowdown", Code.PRODUCER_SURGE)
                    .from(ward -> ward.drainAfter(MisleadingIncidents::pastSlowdown))
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge while a slowdown's backlog drains", Code.PRODUCER_SURGE)
                    .from(MisleadingIncidents::pastSlowdown)
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge after scaling down", Code.PRODUCER_SURGE)
                    .among(SUBSCRIBERS)
                    .from(ward -> {
                        ward.hire(4);
                        ward.run(1);
                        ward.lose(4);
                        ward.run(1);
                    })
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge with ordered keys", Code.PRODUCER_SURGE)
                    .from(MisleadingIncidents::orderedKeys)
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge, newest first", Code.PRODUCER_SURGE)
                    .from(ward -> ward.edit("order = fresh_first"))
                    .then(ward -> ward.overload(1.5, 3)),
            incident("surge in bursts", Code.PRODUCER_SURGE).then(ward -> {
                for (int i = 0; i < 25; i++) {
                    ward.after(0.2 * i, () -> ward.clinic.burst((int) (0.3 * ward.capacity() * ward.windowMs / 1000)));
                }
            }),
            incident("surge during a rolling restart", Code.PRODUCER_SURGE)
                    .among(SUBSCRIBERS)
                    .then(ward -> {
                        ward.overload(1.5, 3);
                        for (int i = 0; i < ward.workers; i++) {
                            ward.after(0.15 * i, () -> ward.hire(1));
                            ward.after(0.15 * i + 0.05, () -> ward.lose(1));
                        }
                    }),
            incident("surge after an outage", Code.PRODUCER_SURGE)
                    .from(ward -> ward.drainAfter(
                            past -> past.spell(() -> past.fail(1, "too many connections"), () -> past.fail(0, ""))))
                    .then(ward -> ward.overload(1.5, 3)),
            incident("outage with no breaker", Code.DOWNSTREAM_FAILING)
                    .from(ward -> ward.edit("breaker = false"))
                    .then(ward -> ward.fail(1, "E4012")),
            incident("outage in a surge", Code.DOWNSTREAM_FAILING).then(ward -> {
                ward.overload(1.5, 3);
                ward.fail(1, "connection refused");
            }),
            incident("outage by slow timeouts", Code.DOWNSTREAM_FAILING).then(ward -> {
                ward.serviceMs *= 3;
                ward.fail(1, "read timed out");
            }),
            incident("outage with ordered keys", Code.DOWNSTREAM_FAILING)
                    .from(MisleadingIncidents::orderedKeys)
                    .then(ward -> ward.fail(1, "HTTP 500")),
            incident("outage met with more workers", Code.DOWNSTREAM_FAILING)
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> {
                        ward.fail(1, "HTTP 503");
                        ward.after(0.5, () -> ward.hire(ward.workers));
                    }),
            incident("rate limit met with more workers", Code.RATE_LIMITED)
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> {
                        ward.limitRate(ward.clinic.rate / 2);
                        ward.after(0.5, () -> ward.hire(ward.workers));
                    }),
            incident("max_inflight met with more workers", Code.UNDER_CAPACITY)
                    .among(SUBSCRIBERS)
                    .withSeveral()
                    .from(ward -> ward.edit(
                            "max_inflight = " + Math.max(1, (int) (ward.workers * ward.threads * ward.load() / 2))))
                    .then(ward -> ward.hire(ward.workers)),
            incident("it collapses under load", Code.DOWNSTREAM_SATURATED)
                    .among(SUBSCRIBERS)
                    .from(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        ward.crowding = 1.5;
                    })
                    .then(ward -> {
                        ward.overload(1.5, 2.5);
                        ward.after(0.4, () -> ward.hire(2 * ward.workers));
                    }),
            incident("everything is rejected", Code.POISON_MESSAGES).then(ward -> {
                ward.poisonEvery = 1;
                ward.poisonOutcome = Outcome.REJECT;
            }));

    private MisleadingIncidents() {}

    private static void orderedKeys(Ward ward) {
        ward.edit("order = per_key");
        ward.shareKey(0);
    }

    private static void oldBacklog(Ward ward) {
        ward.clinic.sim.publishMany((int) (ward.capacity() * ward.windowMs / 400));
    }

    private static void pastSurge(Ward ward) {
        double usual = ward.clinic.rate;
        ward.spell(() -> ward.overload(1.5, 2), () -> ward.clinic.rate = usual);
    }

    private static void pastSlowdown(Ward ward) {
        double usual = ward.serviceMs;
        ward.spell(() -> ward.slowDown(2, 4), () -> ward.serviceMs = usual);
    }
}
