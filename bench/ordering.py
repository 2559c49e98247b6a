"""Priorities, tenants and the rate limit of keys, under a heap of 256 MB."""
import json
import time

import mqtt
from harness import SMALL_HEAP, compare, queue, report
from throughput import WARM_UP_SECONDS, ingest_and_drain, live

BACKLOG = 10_000_000
GROUP = "/queue/bench/groups/default"
BY_PAYLOAD = 'priority_expression = "payload.priority", tenant_expression = "payload.tenant"'


def send(sluice, payloads):
    """Publishes with 1,000 unanswered at a time."""
    sender, batch = mqtt.Client(sluice.port, "sender"), []
    for payload in [*payloads, None]:
        if payload is not None:
            batch.append(mqtt.publish("device/0/telemetry", json.dumps(payload).encode(), len(batch) + 1))
        if len(batch) == 1000 or (payload is None and batch):
            sender.send(b"".join(batch))
            sender.expect(mqtt.PUBACK, len(batch))
            batch = []
    sender.close()


def deliveries(worker, idle_seconds=60):
    """Acknowledges and yields payloads until none comes for a while."""
    while packets := worker.read(idle_seconds):
        taken = [mqtt.delivery(body) for kind, body in packets if kind == mqtt.PUBLISH]
        worker.send(b"".join(mqtt.puback(packet_id) for packet_id, _ in taken))
        yield from (payload for _, payload in taken)


def cost(bench):
    """100 publishers. Each is a tenant, named in the payload, and the first digit of its number is its priority."""
    both = 'priority_expression = "substr(message.topic, 7, 1)", tenant_expression = "payload.device_id"'
    servers = {"with": bench.sluice(queue(both), SMALL_HEAP), "plain": bench.sluice(queue(), SMALL_HEAP)}
    rates = {phase: {name: [] for name in servers} for phase in ("ingest", "drain", "live")}
    shape = ("-c", 100, "-w", 10)
    for run in range(bench.runs + 1):
        for name, sluice in servers.items():
            seconds = bench.seconds if run else WARM_UP_SECONDS / 2
            results = (*ingest_and_drain(sluice, seconds, *shape), live(sluice, seconds, *shape))
            for phase, result in zip(rates, results if run else ()):
                rates[phase][name].append(result["msgs_per_s"])
    for phase, runs in rates.items():
        compare(phase, runs)


def urgent(bench):
    """A worker with one thread takes 10 ms for each message, and an urgent one is published every 100 ms."""
    sluice = bench.sluice(queue(BY_PAYLOAD), SMALL_HEAP)
    sluice.drive("pub", "-n", BACKLOG)
    sender, worker = mqtt.Client(sluice.port, "sender"), mqtt.Client(sluice.port, "worker", "$queue/bench")
    buffer, waits_ms, began = [], [], time.monotonic()
    next_urgent = began
    while (now := time.monotonic()) < began + 2 * bench.seconds:
        if now >= next_urgent:
            sender.send(mqtt.publish("device/0/telemetry", json.dumps({"priority": 1, "at": now}).encode(), 1))
            sender.expect(mqtt.PUBACK)
            next_urgent += 0.1
        buffer += [mqtt.delivery(body) for kind, body in worker.read(0 if buffer else 0.01) if kind == mqtt.PUBLISH]
        if buffer:
            packet_id, payload = buffer.pop(0)
            if b'"priority"' in payload:
                waits_ms.append(1000 * (time.monotonic() - json.loads(payload)["at"]))
            time.sleep(0.01)
            worker.send(mqtt.puback(packet_id))
    report(f"urgent behind {BACKLOG:,}, from publish to start of work: median", sorted(waits_ms)[len(waits_ms) // 2], "ms")
    report(f"the longest of {len(waits_ms)}", max(waits_ms), "ms")
    report("peak RSS", sluice.peak_rss_mb(), "MB")
    worker.close()
    sluice.call("POST", GROUP + "/reset", {"to": "earliest"})
    began = time.monotonic()
    next(deliveries(mqtt.Client(sluice.port, "worker", "$queue/bench")))
    report("first delivery after a replay, which indexes the backlog again", time.monotonic() - began, "s")


def tenants(bench, small=100_000):
    """The driver's messages have no tenant, so they are the large one."""
    sluice = bench.sluice(queue(BY_PAYLOAD), SMALL_HEAP)
    sluice.drive("pub", "-n", BACKLOG)
    for label in ("as published", "after kill -9"):
        send(sluice, ({"tenant": f"tenant-{number}"} for number in range(small)))
        if label != "as published":
            sluice.kill()
            report("start after kill -9", sluice.start(), "s")
        took_ms, listed = sluice.timed("GET", GROUP + "/tenants")
        report(f"counting {listed['meta']['count']:,} tenants", took_ms, "ms")
        worker, seen, began = mqtt.Client(sluice.port, "worker", "$queue/bench"), set(), time.monotonic()
        for count, payload in enumerate(deliveries(worker), 1):
            if b'"tenant"' in payload:
                seen.add(payload)
            if len(seen) == small:
                break
        report(f"{label}: deliveries until all {small:,} small ones", count, f"  ({time.monotonic() - began:.1f} s)")
        report(f"{label}: peak RSS", sluice.peak_rss_mb(), "MB")
        worker.close()


def keys(bench, count=1_000_000):
    """Each key may send one message an hour. It sends one, the server is killed, and it sends another."""
    limited = 'key_expression = "payload.key", groups.default.key_rate_limit { count = 1, per = 1h }'
    sluice = bench.sluice(queue(limited), SMALL_HEAP)
    for label in ("before", "after"):
        send(sluice, ({"key": number} for number in range(count)))
        worker, began = mqtt.Client(sluice.port, "worker", "$queue/bench"), time.monotonic()
        delivered = sum(1 for _ in deliveries(worker, 5))
        while sluice.progress()["key_limited"] < sluice.progress()["lag"] and time.monotonic() < began + 300:
            delivered += sum(1 for _ in deliveries(worker, 1))
        report(f"{label} kill -9: delivered", delivered, f"  ({time.monotonic() - began:.0f} s)")
        report(f"{label} kill -9: held", sluice.progress()["key_limited"])
        report(f"{label} kill -9: peak RSS", sluice.peak_rss_mb(), "MB")
        sluice.kill()
        sluice.start()
