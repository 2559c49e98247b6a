"""Sluice beside its peers, under the same driver, taking turns so that both meet the same noise."""
import bisect
import collections
import json
import os
import statistics
import subprocess
import time

from harness import FILTER, ROOT, compare, free_port, queue, report

WARM_UP_SECONDS = 5
STEADY_RATE = 5000
PLENTY = 200_000_000


def warmed_up(*servers):
    for server in servers:
        server.drive("sub", "-k", "-n", 0)  # on a peer, the persistent subscription is what makes the queue
        live(server, WARM_UP_SECONDS / 2)
        ingest, drain = ingest_and_drain(server, WARM_UP_SECONDS / 4)
        server.drain_to_ingest = drain["msgs_per_s"] / ingest["msgs_per_s"]
    return servers


def ingest_and_drain(server, seconds, *flags):
    ingest = server.drive("pub", "-n", PLENTY, "-d", seconds, *flags)
    return ingest, server.drive("sub", "-k", "-n", ingest["acked"])


def live(server, seconds, *flags):
    return server.drive("both", "-k", "-n", PLENTY, "-d", seconds, *flags)


def queues(bench):
    """Ingest, drain and live throughput beside RabbitMQ's quorum queue, which syncs, and Mosquitto, which does not."""
    servers = warmed_up(bench.sluice(queue()), bench.peer("rabbitmq"), bench.peer("mosquitto"))
    rates = {phase: {server.name: [] for server in servers} for phase in ("ingest", "drain", "live")}
    fill_seconds = {server.name: max(1, 1.35 * server.drain_to_ingest) * bench.seconds for server in servers}
    for _ in range(bench.runs):
        for server in servers:
            # The backlog has to last the drain its full time; a run in which it does not is repeated with more.
            while True:
                ingest, drain = ingest_and_drain(server, fill_seconds[server.name])
                if drain["seconds"] >= bench.seconds:
                    break
                fill_seconds[server.name] *= 1.25 * bench.seconds / drain["seconds"]
            rates["ingest"][server.name].append(ingest["msgs_per_s"])
            rates["drain"][server.name].append(drain["msgs_per_s"])
            rates["live"][server.name].append(live(server, bench.seconds)["msgs_per_s"])
    for phase, runs in rates.items():
        compare(phase, runs)
    report("Sluice's peak RSS", servers[0].peak_rss_mb(), "MB")
    report_limit("live", servers[0], lambda: live(servers[0], bench.seconds))
    report_limit("ingest", servers[0], lambda: servers[0].drive("pub", "-n", PLENTY, "-d", bench.seconds))
    report_limit("ingest with 256 in flight each", servers[0], lambda: servers[0].drive("pub", "-n", PLENTY, "-d", bench.seconds, "-w", 256))


def report_limit(label, sluice, load):
    """Shows whether a load waits for the cores or for the commits."""
    before = sluice.commit_seconds()
    result = load()
    committing = 100 * (sluice.commit_seconds() - before) / result["seconds"]
    report(f"{label}, one more run", result["msgs_per_s"], f"/s  committing {committing:.0f}% of the time, cores {result['idle']:.0f}% idle")


def cold(bench):
    """Ingest in the first 5 s after a start, beside the same server's once it has run for 20 s."""
    rates = {"first 5 s": [], "steady": []}
    for _ in range(bench.runs):
        server = bench.sluice(queue())
        first, _, steady = (server.drive("pub", "-n", PLENTY, "-d", seconds)["msgs_per_s"] for seconds in (5, 15, 5))
        rates["first 5 s"].append(first)
        rates["steady"].append(steady)
        server.stop()
    compare("ingest", rates)


def tls(bench):
    """One server's TLS listener beside its plain one."""
    key, certificate, port = bench.work / "server.key", bench.work / "server.pem", free_port() + 3
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost",
                    "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server = bench.sluice(queue() + f"""listeners.ssl.default {{
        bind = "127.0.0.1:{port}", ssl_options {{ certfile = "{certificate}", keyfile = "{key}" }} }}""")
    ways = {"TLS": ("-T", "-p", port), "plain": ()}
    rates = {name: [] for name in ways}
    for seconds in [WARM_UP_SECONDS] + [bench.seconds] * bench.runs:
        for name, flags in ways.items():
            rates[name].append(live(server, seconds, *flags)["msgs_per_s"])
    compare("live", {name: runs[1:] for name, runs in rates.items()})


def client(bench):
    """How long a command takes, from its start to its end."""
    server, seconds = bench.sluice(queue()), []
    time.sleep(WARM_UP_SECONDS)  # after a new build, the launcher is still making its class archive
    for _ in range(11):
        began = time.monotonic()
        server.cli("lag")
        seconds.append(time.monotonic() - began)
    report("sluice lag, the median of 11", statistics.median(seconds), "s")


def shapes(bench):
    """Many publishers with one message in flight each, and latency at a steady rate."""
    servers = warmed_up(bench.sluice(queue()), bench.peer("mosquitto"))
    rates = {server.name: [] for server in servers}
    p99 = {server.name: [] for server in servers}
    p99["the disk's own sync"], p99["the disk alone, estimated"] = syncs, waits = [], []
    details = collections.defaultdict(list)
    for _ in range(bench.runs):
        for server in servers:
            fleet = ingest_and_drain(server, bench.seconds, "-c", 1000, "-w", 1)[0]
            steady = live(server, bench.seconds + 2, "-r", STEADY_RATE, "-W", 2)
            rates[server.name].append(fleet["msgs_per_s"])
            p99[server.name].append(steady["e2e_p99_ms"])
            details[f"1,000 connections, {server.name}: driver's CPU a message", "µs"].append(1e6 * fleet["cpu_s"] / fleet["acked"])
            details[f"p50 at {STEADY_RATE:,}/s, {server.name}", "ms"].append(steady["e2e_p50_ms"])
            details[f"CPU withheld by the host meanwhile, {server.name}", "%"].append(steady["steal"])
        ends = sync_ends(bench.work / "sync", bench.seconds)
        syncs.append(p99_ms([end - began for began, end in zip(ends, ends[1:])]))
        waits.append(p99_ms(waits_for_sync(ends)))
    compare("ingest from 1,000 connections", rates)
    compare(f"p99 at {STEADY_RATE:,}/s", p99, "ms")
    for (label, unit), runs in details.items():
        report(label, statistics.median(runs), unit)


def sync_ends(path, seconds):
    """Appends and syncs without a pause. Returns when it began, and when each sync ended."""
    with open(path, "wb", buffering=0) as file:
        ends = [time.perf_counter()]
        while ends[-1] < ends[0] + seconds:
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            ends.append(time.perf_counter())
    return ends


def waits_for_sync(ends):
    """What steady arrivals would wait if only the disk took time: for the sync under way, and then for their own."""
    arrivals = (ends[0] + number / STEADY_RATE for number in range(int((ends[-2] - ends[0]) * STEADY_RATE)))
    return [ends[bisect.bisect_left(ends, arrival) + 1] - arrival for arrival in arrivals]


def p99_ms(seconds):
    return round(1000 * statistics.quantiles(seconds, n=100)[98], 3)


def dedupe(bench, ids=20_000_000):
    """A server for each kind of id takes turns with one that does not deduplicate, before and after kills of the two."""
    servers = {name: bench.sluice(queue("dedupe.window = 24h")) for name in ("seq", "msg_id")}
    servers["plain"] = bench.sluice(queue())
    sent = dict.fromkeys(servers, 0)

    def publish(name, *flags):
        result = servers[name].drive("pub", "-e", "msg_id" if name == "msg_id" else "seq", "-o", sent[name], *flags)
        sent[name] += result["sent"]
        return result["msgs_per_s"]

    def take_turns(label, seconds, restart=False):
        rates = {name: [] for name in servers}
        for _ in range(bench.runs):
            for name in servers:
                if restart and name != "plain":
                    servers[name].kill()
                    servers[name].start()
                rates[name].append(publish(name, "-n", PLENTY, "-d", seconds))
        for name in ("seq", "msg_id"):
            compare(label, {name: rates[name], "plain": rates["plain"]})

    for name in servers:
        publish(name, "-n", ids)
    take_turns(f"from {ids:,} ids on", bench.seconds)
    for name in ("seq", "msg_id"):
        report(f"peak RSS, {name}", servers[name].peak_rss_mb(), "MB")
    take_turns(f"the first {WARM_UP_SECONDS} s after kill -9", WARM_UP_SECONDS, restart=True)
    take_turns("after that", bench.seconds)


def dedupe_resends(bench, ids=21_000_000):
    """The driver sends no repeats, so `sluice bench` does. It fails unless Sluice catches every one."""
    for workload in ("dedupe-seq", "dedupe-random"):
        sluice = bench.sluice("")
        command = [ROOT / "sluice", "bench", workload, "--json", "--data", sluice.directory / "data", "--count", str(ids)]
        result = json.loads(subprocess.check_output(command))["data"][0]
        report(f"{workload}: resends caught, of {result['resent']:,}", result["caught"])
        sluice.stop()


def pubsub(bench):
    """Plain publish and subscribe, with no queue, beside Mosquitto. Both get a window of 1,000 and room to buffer."""
    sluice = bench.sluice("mqtt { max_inflight = 1000, max_mqueue_len = 1000000 }")
    sluice.subscription = FILTER
    servers = (sluice, bench.peer("mosquitto"))
    rates = {server.name: [] for server in servers}
    for seconds in [WARM_UP_SECONDS] + [bench.seconds] * bench.runs:
        for server in servers:
            # With 128 publishes in flight the one subscriber keeps up, so this measures routing, not buffering.
            rates[server.name].append(server.drive("both", "-n", PLENTY, "-d", seconds, "-w", 8)["msgs_per_s"])
    compare("publish to one subscriber", {name: runs[1:] for name, runs in rates.items()})
