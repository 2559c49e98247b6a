package sluice.insight;

import static sluice.insight.Scenario.incident;
import static sluice.insight.Ward.Staff.PULLERS;
import static sluice.insight.Ward.Staff.SINK;
import static sluice.insight.Ward.Staff.SUBSCRIBERS;

import java.util.List;
import sluice.insight.finding.Code;
import sluice.queue.delivery.Outcome;
import sluice.simulation.SimulatedWorker;

/** One change, or two at once, to a group with ordinary settings and no troubled past. */
final class PlainIncidents {
    static final List<Scenario> HEALTHY = List.of(
            incident("steady"),
            incident("idle").then(ward -> ward.clinic.rate = 0),
            incident("draining burst")
                    .then(ward ->
                            ward.clinic.burst((int) (ward.capacity() * ward.windowMs / 1000 * ward.between(0.3, 2)))),
            incident("draining an old backlog")
                    .from(ward -> ward.clinic.burst((int) (ward.capacity() * ward.windowMs / 500))),
            incident("rise within capacity").then(ward -> ward.overload(0.75, 0.8)),
            incident("repeated bursts").then(ward -> {
                ward.clinic.rate = 0;
                double every = ward.between(0.1, 0.6);
                for (double at = 0; at < 3; at += every) {
                    ward.after(
                            at, () -> ward.clinic.burst((int) (0.6 * ward.capacity() * every * ward.windowMs / 1000)));
                }
            }),
            incident("rolling restart").among(SUBSCRIBERS, PULLERS).then(ward -> {
                for (int i = 0; i < ward.workers; i++) {
                    ward.after(0.15 * i, () -> ward.hire(1));
                    ward.after(0.15 * i + 0.05, () -> ward.lose(1));
                }
            }),
            incident("scaling down")
                    .among(SUBSCRIBERS, PULLERS)
                    .from(ward -> ward.hire(4))
                    .then(ward -> ward.lose(4)),
            incident("periodic batches").then(ward -> {
                double rate = ward.clinic.rate;
                double period = ward.between(0.7, 2);
                for (double at = 0; at < 5; at += period) {
                    ward.after(at, () -> ward.clinic.rate = 0);
                    ward.after(at + 0.7 * period, () -> ward.clinic.rate = rate);
                }
            }),
            incident("a generous rate limit").from(ward -> ward.limitRate(ward.capacity())));

    static final List<Scenario> SICK = List.of(
            incident("surge", Code.PRODUCER_SURGE).then(ward -> ward.overload(1.5, 4)),
            incident("gradual surge", Code.PRODUCER_SURGE).then(ward -> {
                for (int i = 0; i < 10; i++) {
                    ward.after(0.1 * i, () -> ward.clinic.rate += 0.2 * ward.capacity());
                }
            }),
            incident("surge met with too few", Code.PRODUCER_SURGE)
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> {
                        ward.overload(3, 5);
                        ward.after(0.5, () -> ward.hire(ward.workers));
                    }),
            incident("slowdown", Code.SLOW_DOWNSTREAM).then(ward -> ward.slowDown(1.6, 8)),
            incident("gradual slowdown", Code.SLOW_DOWNSTREAM).then(ward -> {
                double stepMs = 0.3 * ward.serviceMs / ward.load();
                for (int i = 0; i < 10; i++) {
                    ward.after(0.1 * i, () -> ward.serviceMs += stepMs);
                }
            }),
            incident("slowdown with timeouts", Code.SLOW_DOWNSTREAM).then(ward -> {
                ward.slowDown(2, 8);
                ward.fail(ward.between(0.1, 0.3), "gateway timed out");
            }),
            incident("slowdown met with too few", Code.SLOW_DOWNSTREAM)
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> {
                        ward.slowDown(4, 8);
                        ward.after(0.5, () -> ward.hire(ward.workers));
                    }),
            incident("workers die", Code.CONSUMERS_LOST)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .then(Ward::loseMost),
            incident("workers crash in a loop", Code.CONSUMERS_FLAPPING)
                    .among(SUBSCRIBERS)
                    .then(ward -> {
                        double every = ward.between(0.15, 0.25);
                        for (double at = 0; at < 12; at += every) {
                            ward.after(at, () -> ward.lose(ward.workers));
                            ward.after(at + 0.75 * every, () -> ward.hire(ward.workers));
                        }
                    }),
            incident("one topic is slow", Code.SLOW_MESSAGES)
                    .from(ward -> ward.overload(0.7, 0.75))
                    .then(ward -> {
                        ward.slowTopic = "t/3";
                        ward.slowTopicMs = ward.serviceMs * (7 * ward.between(1.5, 2.2) / ward.load() - 6);
                    }),
            incident("all die", Code.NO_CONSUMERS).among(SUBSCRIBERS, PULLERS).then(ward -> ward.lose(ward.workers)),
            incident("a worker hangs", Code.STUCK_CONSUMER).among(SUBSCRIBERS).then(ward -> ward.hang(1)),
            incident("outage", Code.DOWNSTREAM_FAILING).then(ward -> ward.fail(ward.between(0.9, 1.3), "HTTP 503")),
            incident("outage from the start", Code.DOWNSTREAM_FAILING).from(ward -> ward.fail(1, "connect timed out")),
            incident("flaky", Code.RETRY_STORM).then(ward -> ward.fail(ward.between(0.2, 0.3), "connection reset")),
            incident("poison", Code.POISON_MESSAGES).then(ward -> {
                ward.poisonEvery = (int) ward.between(8, 20);
                ward.poisonOutcome = ward.clinic.sim.random.nextBoolean() ? Outcome.RETRY : Outcome.REJECT;
            }),
            incident("more workers swamp it", Code.DOWNSTREAM_SATURATED)
                    .among(SUBSCRIBERS, PULLERS)
                    .then(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        ward.overload(1.5, 2.5);
                        ward.after(0.5, () -> ward.hire(ward.workers));
                    }),
            incident("more workers swamp what never kept up", Code.DOWNSTREAM_SATURATED)
                    .among(SUBSCRIBERS, PULLERS)
                    .from(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        ward.overload(1.5, 2.5);
                    })
                    .then(ward -> ward.hire(2 * ward.workers)),
            incident("idle workers swamp it", Code.DOWNSTREAM_SATURATED)
                    .among(SUBSCRIBERS, PULLERS)
                    .from(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        // Fewer would each do as much as one thread can, and look like workers that have only one.
                        ward.hire(3 * ward.threads * ward.workers);
                    })
                    .then(ward -> ward.overload(1.5, 3)),
            incident("a sink swamps it", Code.DOWNSTREAM_SATURATED).among(SINK).then(ward -> {
                ward.downstreamSlots = ward.workers * ward.threads;
                ward.edit("max_inflight = " + 8 * ward.downstreamSlots);
                ward.overload(1.5, 3);
            }),
            incident("a sink finds its limit", Code.DOWNSTREAM_SATURATED)
                    .among(SINK)
                    .from(ward -> {
                        ward.downstreamSlots = ward.workers * ward.threads;
                        ward.edit("max_inflight = auto");
                    })
                    .then(ward -> ward.overload(1.5, 3)),
            incident("it turns calls away", Code.DOWNSTREAM_SATURATED)
                    .withSeveral()
                    .then(ward -> {
                        ward.downstreamSlots = Math.max(1, (int) (ward.workers * ward.threads * ward.load() / 2));
                        ward.refusal = ward.clinic.sim.random.nextBoolean()
                                ? new SimulatedWorker.Result(10, Outcome.BUSY, "")
                                : new SimulatedWorker.Result(10, Outcome.RETRY, "HTTP 429");
                    }),
            incident("throttled", Code.RATE_LIMITED)
                    .then(ward -> ward.limitRate(ward.clinic.rate * ward.between(0.2, 0.6))),
            incident("surge into a rate limit", Code.RATE_LIMITED)
                    .from(ward -> {
                        // Well below the capacity, which workers that pull in batches do not quite reach.
                        ward.overload(0.3, 0.45);
                        ward.limitRate(0.6 * ward.capacity());
                    })
                    .then(ward -> ward.overload(1.5, 4)),
            incident("paused", Code.PAUSED).then(ward -> ward.edit("paused = true")),
            incident("one key", Code.HOT_KEY)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .from(ward -> {
                        ward.edit("order = per_key");
                        ward.shareKey(0);
                    })
                    .then(ward -> ward.shareKey(ward.between(2, 4) * 1000 / ward.serviceMs / ward.clinic.rate)),
            incident("never enough", Code.UNDER_CAPACITY).from(ward -> ward.overload(1.4, 3)),
            incident("never enough, behind a ttl", Code.UNDER_CAPACITY).from(ward -> {
                ward.edit("ttl = " + ward.windowMs / 2 + "ms");
                ward.overload(1.6, 3);
            }),
            incident("slowdown and loss", Code.SLOW_DOWNSTREAM, Code.CONSUMERS_LOST)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .then(ward -> {
                        ward.slowDown(2, 6);
                        ward.lose(ward.workers / 2);
                    }),
            incident("surge and loss", Code.PRODUCER_SURGE, Code.CONSUMERS_LOST)
                    .among(SUBSCRIBERS, PULLERS)
                    .withSeveral()
                    .then(ward -> {
                        ward.overload(1.5, 3);
                        ward.lose(ward.workers / 2);
                    }),
            incident("slowdown, then surge", Code.SLOW_DOWNSTREAM, Code.PRODUCER_SURGE)
                    .then(ward -> {
                        ward.slowDown(2, 4);
                        ward.after(0.5, () -> ward.clinic.rate *= 3);
                    }),
            incident("surge and poison", Code.PRODUCER_SURGE, Code.POISON_MESSAGES)
                    .then(ward -> {
                        ward.overload(1.5, 3);
                        ward.poisonEvery = 10;
                        ward.poisonOutcome = Outcome.REJECT;
                    }));

    private PlainIncidents() {}
}
