"""Scheduled messages in a heap of 256 MB: a large schedule, a steady flow that comes due, and a burst."""
import struct
import time

import mqtt
from harness import SMALL_HEAP, queue, report
from throughput import PLENTY, WARM_UP_SECONDS

TOPIC = mqtt.text("device/1/telemetry")
PAYLOAD_BYTES = 256
WINDOW = 500
SENDERS = 4
STEADY_RATE = 5000


def now_ms():
    return 1000 * time.time()


def publish(number, due_ms):
    """Each message has a key of its own, and begins with its due time."""
    properties = b"\x26\0\x11sluice-deliver-at\0\x0d%13d\x26\0\x0asluice-key\0\x0b%011d" % (due_ms, number * 7919 % 10**11)
    payload = (b"%13d" % due_ms).ljust(PAYLOAD_BYTES)
    return mqtt.packet(0x32, TOPIC + struct.pack(">HB", number % WINDOW + 1, len(properties)) + properties + payload)


def schedule(sluice, count, due_ms_of):
    """Returns how many were scheduled a second."""
    began = time.monotonic()
    senders = [[mqtt.Client(sluice.port, f"scheduler-{n}"), 0] for n in range(SENDERS)]

    def collect(sender):
        if any(body[2:3] > b"\x7f" for body in sender[0].expect(mqtt.PUBACK, sender[1])):
            raise RuntimeError("a message was refused")

    for turn, first in enumerate(range(0, count, WINDOW)):
        sender, numbers = senders[turn % SENDERS], range(first, min(count, first + WINDOW))
        packets = b"".join(publish(number, due_ms_of(number)) for number in numbers)
        collect(sender)
        sender[0].send(packets)
        sender[1] = len(numbers)
    for sender in senders:
        collect(sender)
        sender[0].close()
    return count / (time.monotonic() - began)


def totals(sluice):
    return sluice.call("GET", "/scheduled/stats")


def percentile(values, share):
    return sorted(values)[int(share * (len(values) - 1))]


def large(bench, count):
    """The messages are due all over tomorrow, in no order."""
    sluice = bench.sluice(queue(), SMALL_HEAP)
    tomorrow = int(now_ms()) + 86_400_000
    rate = schedule(sluice, count, lambda number: tomorrow + number * 104_729 % 86_400_000)
    report(f"scheduling of {count:,}", rate, "/s")
    report("peak RSS", sluice.peak_rss_mb(), "MB")
    sluice.kill()
    report("start after kill -9", sluice.start(), "s")
    report("waiting after the restart", totals(sluice)["waiting"])
    cancels = [sluice.timed("DELETE", f"/scheduled?key={number * 7919 % 10**11:011d}") for number in range(0, count, count // 100)]
    if any(reply["cancelled"] != 1 for _, reply in cancels):
        raise RuntimeError("a cancel by key missed its message")
    report("cancel by key, the first after the start", cancels[0][0], "ms")
    report(f"cancel by key, the slowest of the next {len(cancels) - 1}", max(ms for ms, _ in cancels[1:]), "ms")
    report("first page of the list", sluice.timed("GET", "/scheduled")[0], "ms")
    sluice.stop()
    return rate


def steady(bench, lead_ms):
    """Lateness is taken at a consumer of the queue."""
    sluice = bench.sluice(queue(), SMALL_HEAP)
    warm_up, count = int(STEADY_RATE * WARM_UP_SECONDS), int(STEADY_RATE * (WARM_UP_SECONDS + bench.seconds))
    worker = mqtt.Client(sluice.port, "worker", sluice.subscription)
    first_ms = int(now_ms() + lead_ms(count))
    schedule(sluice, count, lambda number: first_ms + number * 1000 // STEADY_RATE)
    late = []
    while len(late) < count:
        packets = worker.read()
        if not packets and not worker.unread:
            raise TimeoutError(f"got {len(late)} of {count} messages")
        deliveries, arrived_ms = [mqtt.delivery(body) for kind, body in packets if kind == mqtt.PUBLISH], now_ms()
        late += [arrived_ms - int(payload[:13]) for _, payload in deliveries]
        worker.send(b"".join(mqtt.puback(packet_id) for packet_id, _ in deliveries))
    report(f"{STEADY_RATE:,} a second coming due: early", sum(ms < 0 for ms in late))
    for label, share in (("p50", 0.5), ("p99", 0.99), ("most", 1)):
        report(f"{STEADY_RATE:,} a second coming due: late, {label}", percentile(late[warm_up:], share), "ms")
    sluice.stop()


def burst(bench, count, lead_ms):
    """Another client publishes one message at a time meanwhile."""
    sluice = bench.sluice(queue(), SMALL_HEAP)
    for seconds in (WARM_UP_SECONDS, bench.seconds):
        plain = sluice.drive("pub", "-n", PLENTY, "-d", seconds)["msgs_per_s"]
    due_ms = int(now_ms() + lead_ms(count))
    schedule(sluice, count, lambda number: due_ms)
    if now_ms() > due_ms:
        raise RuntimeError("the burst came due before it was all scheduled")
    other, waits = mqtt.Client(sluice.port, "other"), []
    time.sleep((due_ms - now_ms()) / 1000)
    while totals(sluice)["waiting"]:
        until = time.monotonic() + 0.1
        while (began := time.monotonic()) < until:
            other.send(mqtt.publish("device/2/telemetry", b"{}", 1))
            other.expect(mqtt.PUBACK)
            waits.append(1000 * (time.monotonic() - began))
    rate = 1000 * count / (now_ms() - due_ms)
    report("plain ingest", plain, "/s")
    report(f"release of {count:,} due at once", rate, "/s")
    report("release to plain ingest", rate / plain, "x")
    report("another publisher's acknowledgement meanwhile, p99", percentile(waits, 0.99), "ms")
    report("peak RSS", sluice.peak_rss_mb(), "MB")


def scheduled(bench):
    """--size is the large schedule. The burst is a tenth of it."""
    size = max(1000, bench.size or 10_000_000)
    rate = large(bench, size)

    def lead_ms(count):
        return 3000 + 2000 * count / rate

    steady(bench, lead_ms)
    burst(bench, size // 10, lead_ms)
