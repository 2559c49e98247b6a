"""What shards and a cluster cost, and how evenly a cluster spreads one partitioned queue."""
import http.server
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import compare, queue, report
from throughput import PLENTY, WARM_UP_SECONDS


def ingest(bench, label, servers):
    """The servers take turns. The first turn of each is its warm-up."""
    rates = {name: [] for name in servers}
    for seconds in [WARM_UP_SECONDS] + [bench.seconds] * bench.runs:
        for name, server in servers.items():
            rates[name].append(server.drive("pub", "-n", PLENTY, "-d", seconds)["msgs_per_s"])
    compare(label, {name: runs[1:] for name, runs in rates.items()})


def shards(bench):
    ingest(bench, "ingest", {f"storage.shards = {count}": bench.sluice(queue() + f"storage.shards = {count}") for count in (6, 1)})


def cluster(bench):
    kafka = bench.peer("kafka").port

    def node(name):
        return bench.sluice(queue() + f"""cluster {{
            node_id = {name}, bind = "127.0.0.1:0", secret = benchmark
            kafka {{ bootstrap_servers = "127.0.0.1:{kafka}", replication_factor = 1 }} }}""")

    first, single = node("a"), bench.sluice(queue())
    ingest(bench, "ingest", {"one node": first, "single server": single})
    compare_cpu(bench, {"one node": first, "single server": single})
    single.stop()

    waiting, began = first.progress()["lag"], time.monotonic()
    second = node("b")
    while not is_settled(first.call("GET", "/cluster")):
        if time.monotonic() > began + 600:
            raise RuntimeError("the second node did not take its share")
        time.sleep(0.2)
    report(f"rebuild of {waiting:,} from an empty disk", waiting / (time.monotonic() - began), "/s")

    # The second node now owns the queue, and each owns half of the publishers' sessions.
    ingest(bench, "two nodes", {"at the other": first, "at the queue's owner": second})
    report_cpu(bench, "two nodes, at the other", first, {"the other": first, "the queue's owner": second})

    second.kill()
    began = time.monotonic()
    first.progress()
    report("service after kill -9 of the queue's owner", time.monotonic() - began, "s")


def is_settled(status):
    return ([node["state"] for node in status["nodes"]] == ["owner", "owner"]
            and [shard["owner"] for shard in status["shards"] if shard["queues"]] == ["b"])


def compare_cpu(bench, servers):
    """A node has more code to compile, so each server is first loaded until its compilers use under a twentieth of its CPU."""
    for server in servers.values():
        for _ in range(20):
            before, compiling = server.cpu_seconds(), server.compiler_seconds()
            server.drive("pub", "-n", PLENTY, "-d", WARM_UP_SECONDS)
            if server.compiler_seconds() - compiling < (server.cpu_seconds() - before) / 20:
                break
    costs = {name: [] for name in servers}
    for _ in range(bench.runs):
        for name, server in servers.items():
            before = server.cpu_seconds()
            acked = server.drive("pub", "-n", PLENTY, "-d", bench.seconds)["acked"]
            costs[name].append(round((server.cpu_seconds() - before) * 1e6 / acked, 2))
    compare("CPU for a million", costs, "s")


def report_cpu(bench, label, entrance, nodes):
    before = {name: each.cpu_seconds() for name, each in nodes.items()}
    acked = entrance.drive("pub", "-n", PLENTY, "-d", bench.seconds)["acked"]
    for name, each in nodes.items():
        report(f"{label}: CPU of {name} for a million", (each.cpu_seconds() - before[name]) * 1e6 / acked, "s")


CONNECTIONS = 384
PACED_PER_SECOND = 12_000
MAX_WARM_UP_SECONDS = 600
HTTP_BATCH = 100
HTTP_PER_SECOND = 2000
# A compiler thread that ended would take its CPU time with it, and that time is left out of the figures.
NODE_JVM = "-XX:-UseDynamicNumberOfCompilerThreads"


class Discard(http.server.BaseHTTPRequestHandler):
    """What the sink writes to."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def capacity(bench):
    """One queue of six parts on three brokers, fed over MQTT and HTTP at every node and drained by a sink, as nodes are added."""
    service = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Discard)
    threading.Thread(target=service.serve_forever, daemon=True).start()
    bench.callback(service.shutdown)
    shared = queue("partitions = 6, groups.default { sink = out, batch.size = 500 }") + f"""
        sinks.out {{ type = http, url = "http://127.0.0.1:{service.server_port}" }}
        cluster {{ bind = "127.0.0.1:0", secret = benchmark, kafka.bootstrap_servers = "{bench.kafka_cluster(3)}" }}
        """

    def grow(nodes, prefix, count):
        if nodes:
            nodes["a"].call("POST", "/queue/bench/purge")  # so that the next node has little to copy
        for name in "abcdef"[len(nodes):count]:
            nodes[name] = bench.sluice(f"{shared}cluster {{ node_id = {name}, kafka.topic_prefix = {prefix} }}", NODE_JVM)
        wait_for("even shares", lambda: has_even_shares(nodes["a"].call("GET", "/cluster"), count))
        warm_up(nodes)
        return nodes

    small = {}
    for count in (1, 2):
        grow(small, "small", count)
        compare("CPU for a million", {f"{count} nodes": [cpu_for_a_million(small, bench.seconds) for _ in range(bench.runs)]}, "s")
    grow(small, "small", 3)
    report_spread(small, bench.seconds)

    # A second cluster, so that the two sizes can take turns and meet the same noise.
    clusters = {"6 nodes": grow({}, "large", 6), "3 nodes": small}
    runs = [[cpu_for_a_million(nodes, bench.seconds) for nodes in clusters.values()] for _ in range(bench.runs)]
    compare("CPU for a million", dict(zip(clusters, map(list, zip(*runs)))), "s")


def cpu_for_a_million(nodes, seconds):
    stored, cpu = measure(nodes, seconds)
    return round(sum(cpu.values()) * 1e6 / stored, 1)


def report_spread(nodes, seconds):
    """A fleet's devices send at their own pace. Unpaced ones would give a part that answers sooner more bytes."""
    nodes["a"].call("POST", "/queue/bench/purge")
    report_shares("CPU", measure(nodes, seconds, "-r", PACED_PER_SECOND // len(nodes))[1])
    parts = nodes["a"].call("GET", "/queue/bench/stats")["partitions"]
    report_shares("the queue's bytes", {name: sum(part["bytes"] for part in parts if part["node"] == name) for name in nodes})
    report_shares("the bytes on disk, copies included", {name: node.shard_bytes() for name, node in nodes.items()})


def warm_up(nodes):
    """Until the JVMs' compilers are nearly idle. Several JVMs on a few cores take minutes."""
    # Cold nodes under full load, behind their compilers, would be too slow to answer each other, and their shards would move.
    measure(nodes, 4 * WARM_UP_SECONDS, "-r", PACED_PER_SECOND // 4 // len(nodes))
    for node in nodes.values():
        node.favour_compilers()
    for _ in range(MAX_WARM_UP_SECONDS // WARM_UP_SECONDS):
        compiling = -sum(node.compiler_seconds() for node in nodes.values())
        _, cpu = measure(nodes, WARM_UP_SECONDS)
        compiling += sum(node.compiler_seconds() for node in nodes.values())
        if compiling < sum(cpu.values()) / 5:
            return
    report(f"{len(nodes)} nodes", "not warm")


def measure(nodes, seconds, *flags):
    """Returns how many messages went through, and each node's CPU for them without its compilers'."""
    before = {name: node.cpu_seconds() - node.compiler_seconds() for name, node in nodes.items()}
    stored = feed_and_drain(nodes, seconds, flags)
    return stored, {name: node.cpu_seconds() - node.compiler_seconds() - before[name] for name, node in nodes.items()}


def wait_for(what, condition):
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"waited in vain for {what}")
        time.sleep(0.5)


def has_even_shares(status, count):
    owners = [shard["owner"] for shard in status["shards"]]
    return ([node["state"] for node in status["nodes"]] == ["owner"] * count
            and all(owners.count(owner) == len(owners) // count for owner in owners)
            and all(len(shard["standbys"]) == min(1, count - 1) for shard in status["shards"]))


def feed_and_drain(nodes, seconds, flags):
    """Unless a flag paces it, MQTT goes as fast as it is acknowledged. Returns how many messages were stored, once the sink has written them all."""
    first = nodes["a"]
    before = first.progress()["totals"]["enqueued"]
    with ThreadPoolExecutor(2 * len(nodes)) as pool:
        loads = [pool.submit(node.drive, "pub", "-n", PLENTY, "-d", seconds, "-c", CONNECTIONS // len(nodes), "-w", 16, *flags)
                 for node in nodes.values()]
        loads += [pool.submit(post, node, HTTP_PER_SECOND / len(nodes), seconds) for node in nodes.values()]
        for load in loads:
            load.result()
    wait_for("the sink", lambda: first.progress()["lag"] == 0)
    return first.progress()["totals"]["enqueued"] - before


def post(node, per_second, seconds):
    """Each message of a batch has another key, or all would go to the part of their one sender."""
    batch = [{"topic": f"device/{n}/telemetry", "qos": 1, "payload": "x" * 256,
              "properties": {"user_properties": {"sluice-key": f"{node.port}-{n}"}}} for n in range(HTTP_BATCH)]
    began, sent = time.monotonic(), 0
    while time.monotonic() < began + seconds:
        node.call("POST", "/publish/bulk", batch)
        sent += HTTP_BATCH
        time.sleep(max(0, began + sent / per_second - time.monotonic()))


def report_shares(what, by_node):
    for name, amount in by_node.items():
        report(f"3 nodes: share of {what}, {name}", 100 * amount / sum(by_node.values()), "%")
