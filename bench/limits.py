"""A shared rate limit over three queues on three nodes."""
import bisect
import time
from concurrent.futures import ThreadPoolExecutor

import mqtt
from control import wait_until
from harness import SMALL_HEAP, report

WARM_UP_SECONDS = 3


def shared_limit(bench, rates=(20, 1000)):
    kafka = bench.peer("kafka").port
    nodes = {name: bench.sluice(f"""storage.shards = 3
        cluster {{ node_id = {name}, bind = "127.0.0.1:0", secret = benchmark
                   kafka {{ bootstrap_servers = "127.0.0.1:{kafka}", replication_factor = 1 }} }}""", SMALL_HEAP) for name in "abc"}
    first = nodes["a"]
    wait_until(lambda: {shard["owner"] for shard in first.call("GET", "/cluster")["shards"]} == set(nodes))

    first.call("PUT", "/rate_limits/provider", {"rate": rates[0], "algorithm": "sliding_window"})
    for name in ("q1", "q2", "q3"):
        first.call("POST", "/queues", {"name": name, "topic_filter": name})
        first.call("PUT", f"/queue/{name}/groups/default", {"rate_limit": {"shared": "provider"}})
    owners = {name: shard["owner"] for shard in first.call("GET", "/cluster")["shards"] for name in shard["queues"]}
    if len(set(owners.values())) < 3:
        raise RuntimeError(f"the queues are not on three nodes: {owners}")

    seconds = WARM_UP_SECONDS + bench.seconds
    for rate in rates:
        first.call("PUT", "/rate_limits/provider", {"rate": rate})
        for name in owners:
            fill(first, name, int(rate * (seconds + 1)))
        began = time.monotonic()
        with ThreadPoolExecutor(3) as threads:
            by_queue = list(threads.map(lambda name: consume(nodes[owners[name]], name, began + seconds), owners))
        times = sorted(sum(by_queue, []))
        steady = [sum(at >= began + WARM_UP_SECONDS for at in each) for each in by_queue]
        counts = [(at, bisect.bisect_left(times, at + 1) - number) for number, at in enumerate(times)]
        report(f"{rate}/s: highest count in any second, at the consumers", max(count for _, count in counts))
        report(f"{rate}/s: the same after the warm-up", max(count for at, count in counts if at >= began + WARM_UP_SECONDS))
        report(f"{rate}/s: share of the rate used", 100 * sum(steady) / (rate * bench.seconds), f"%  by queue {steady}")


def fill(server, topic, count, batch=100):
    client = mqtt.Client(server.port, "filler")
    client.expect(2)
    for _ in range(0, count, batch):
        client.send(b"".join(mqtt.publish(topic, b"x", number + 1) for number in range(batch)))
        client.expect(4, batch)
    client.close()


def consume(server, queue, until):
    """Returns when each message arrived."""
    client, times = mqtt.Client(server.port, f"worker-{queue}", f"$queue/{queue}"), []
    while time.monotonic() < until:
        ids = [mqtt.delivery(body)[0] for kind, body in client.read(0.05) if kind == 3]
        times += [time.monotonic()] * len(ids)
        client.send(b"".join(map(mqtt.puback, ids)))
    client.close()
    return [at for at in times if at < until]
