"""Starts the servers and the load driver, and prints results."""
import base64
import contextlib
import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER = ROOT / "bench" / "peer.sh"
FILTER = "device/+/telemetry"
SMALL_HEAP = "-Xmx256m"


def queue(extra=""):
    """Config for the queue that takes everything the driver publishes."""
    return f'queues.bench {{ topic_filter = "{FILTER}", is_lastvalue = false\n{extra} }}\n'


def free_port():
    """The first of four free ports, below the range that outgoing connections use."""
    for first in range(21000, 30000, 4):
        with contextlib.ExitStack() as sockets, contextlib.suppress(OSError):
            for port in range(first, first + 4):
                sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first
    raise RuntimeError("no free port")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cpu_seconds_in(stat):
    user, system = stat.rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def machine_ticks():
    """The time of all cores: user, nice, system, idle, waiting for a disk, interrupts, soft interrupts, and withheld by the host."""
    return [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]


def report(label, value, unit=""):
    text = value if isinstance(value, str) else f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.2f}"
    print(f"{label:<58} {text:>12} {unit}", flush=True)


def compare(label, runs_by_server, unit="/s"):
    """Prints each server's median and runs, then the first one's ratio to each other."""
    medians = {name: statistics.median(runs) for name, runs in runs_by_server.items()}
    for name, runs in runs_by_server.items():
        report(f"{label}, {name}", medians[name], f"{unit}  {runs}")
    first, *others = medians
    for name in others:
        report(f"{label}, {first} to {name}", medians[first] / medians[name], "x")


class Server:
    """Something that speaks MQTT on a port."""

    def __init__(self, bench, name, port, subscription):
        self.bench, self.name, self.port, self.subscription = bench, name, port, subscription

    def drive(self, mode, *flags):
        command = [self.bench.driver, mode, "-p", self.port, "-f", self.subscription, "-t", 900, "-i", 30, *flags]
        before = machine_ticks()
        done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True)
        ticks = [now - then for now, then in zip(machine_ticks(), before)]
        if done.returncode != 0:
            raise RuntimeError(f"the driver failed against {self.name}: {done.stdout}")
        result = json.loads(done.stdout)
        if result.get("refused") or result.get("missing"):
            raise RuntimeError(f"{self.name} refused or lost messages: {result}")
        percent = 100 / max(1, sum(ticks))
        return {**result, "idle": (ticks[3] + ticks[4]) * percent, "steal": ticks[7] * percent}


class Sluice(Server):
    def __init__(self, bench, config, java_options):
        super().__init__(bench, "sluice", free_port(), "$queue/bench")
        self.http_port = self.port + 1
        self.directory = Path(tempfile.mkdtemp(prefix="sluice-", dir=bench.work))
        (self.directory / "sluice.conf").write_text(config or "# The defaults.")
        self.java_options = f"{java_options} {os.environ.get('JAVA_OPTS', '')}"
        self.process = None

    def start(self):
        """Returns the seconds until it is ready."""
        began = time.monotonic()
        with open(self.directory / "log", "a") as log:
            self.process = subprocess.Popen(
                [ROOT / "sluice", "serve", "--config", "sluice.conf", "--data", "data",
                 "--mqtt", f"127.0.0.1:{self.port}", "--http", f"127.0.0.1:{self.http_port}"],
                cwd=self.directory, env={**os.environ, "JAVA_OPTS": self.java_options},
                stdout=subprocess.PIPE, stderr=log, text=True)
        if not any("Sluice is ready" in line for line in self.process.stdout):
            raise RuntimeError("Sluice did not start: " + (self.directory / "log").read_text())
        return time.monotonic() - began

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def call(self, method, path, body=None):
        return json.loads(self.fetch(method, "/api/v5" + path, body) or "null")

    def fetch(self, method, path, body=None):
        key = base64.b64encode((self.directory / "data" / "api_key.txt").read_text().strip().encode()).decode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.http_port}{path}", None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Basic {key}", "Content-Type": "application/json"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300) as reply:
            return reply.read()

    def timed(self, method, path, body=None):
        """Returns the milliseconds that a call took, and its reply."""
        began = time.monotonic()
        reply = self.call(method, path, body)
        return 1000 * (time.monotonic() - began), reply

    def progress(self):
        return self.call("GET", "/queue/bench/groups/default/progress")

    def cli(self, *words):
        """Runs a client command in the same heap as the server's."""
        done = subprocess.run([ROOT / "sluice", *words, "--url", f"http://127.0.0.1:{self.http_port}"], cwd=self.directory,
                       env={**os.environ, "JAVA_OPTS": self.java_options}, stdout=subprocess.DEVNULL)
        if done.returncode not in (0, 3):  # 3 is the doctor's for a critical finding
            raise RuntimeError(f"sluice {words[0]} exited with {done.returncode}")

    def cpu_seconds(self):
        return cpu_seconds_in(Path(f"/proc/{self.process.pid}/stat").read_text())

    def commit_seconds(self):
        return float(re.search(rb"^sluice_commit_seconds_total (\S+)", self.fetch("GET", "/metrics"), re.MULTILINE)[1])

    def compilers(self):
        """The /proc/PID/task/TID/stat of each of the JVM's compiler threads."""
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with contextlib.suppress(OSError):  # the thread has ended
                stat = (thread / "stat").read_text()
                if "CompilerThre" in stat:
                    yield stat

    def compiler_seconds(self):
        return sum(cpu_seconds_in(stat) for stat in self.compilers())

    def favour_compilers(self):
        """Shortens the warm-up, where the user may raise a thread's priority."""
        for stat in self.compilers():
            with contextlib.suppress(PermissionError):
                os.setpriority(os.PRIO_PROCESS, int(stat.split()[0]), -12)

    def shard_bytes(self):
        total = 0
        for file in (self.directory / "data" / "shards").glob("*/**/*"):
            with contextlib.suppress(OSError):  # a compaction has deleted it
                total += file.stat().st_size
        return total

    def peak_rss_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024


class Bench(contextlib.ExitStack):
    """One scenario's scratch folder and servers, all stopped at its end."""

    def __init__(self, work, runs, seconds, size):
        super().__init__()
        self.work, self.runs, self.seconds, self.size = work, runs, seconds, size
        self.driver = work / "mqttload"
        if subprocess.run(["cc", "-O2", "-o", self.driver, ROOT / "bench" / "mqttload.c", "-lssl"]).returncode != 0:
            raise SystemExit("error: the load driver needs a C compiler and OpenSSL's headers. On Debian: apt-get install gcc libssl-dev")
        subprocess.run([ROOT / "sluice", "--version"], check=True, stdout=subprocess.DEVNULL)

    def sluice(self, config, java_options=""):
        server = Sluice(self, config, java_options)
        server.start()
        self.callback(server.stop)
        return server

    def kafka_cluster(self, count):
        """Starts that many brokers as one cluster, and returns their addresses."""
        subprocess.run([PEER, "install", "kafka"], check=True)
        cache = Path(os.environ.get("PEER_CACHE", Path.home() / ".cache" / "sluice-peers"))
        java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{max(cache.glob('kafka-*'))}/lib/*"]
        ports = []
        with contextlib.ExitStack() as taken:
            for _ in range(count):
                ports.append(free_port())
                taken.enter_context(socket.socket()).bind(("127.0.0.1", ports[-1]))
        voters = ",".join(f"{number}@127.0.0.1:{port + 1}" for number, port in enumerate(ports))
        for number, port in enumerate(ports):
            config = self.work / f"kafka-{number}.properties"
            config.write_text(f"""process.roles=broker,controller
                node.id={number}
                listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{port + 1}
                controller.listener.names=CONTROLLER
                controller.quorum.voters={voters}
                log.dirs={self.work}/kafka-{number}
                offsets.topic.num.partitions=1
                group.initial.rebalance.delay.ms=0
                log.cleaner.dedupe.buffer.size=2000000
                """.rstrip(" "))
            subprocess.run([*java, "kafka.tools.StorageTool", "format", "-t", "c2x1aWNlLWJlbmNoLTAwMQ", "-c", config], check=True, capture_output=True)
            broker = subprocess.Popen([*java, "kafka.Kafka", config], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            self.callback(broker.wait)
            self.callback(broker.kill)
        deadline = time.monotonic() + 120
        while not all(is_listening(port) for port in ports):
            if time.monotonic() > deadline:
                raise RuntimeError("Kafka did not start")
            time.sleep(0.2)
        return ",".join(f"127.0.0.1:{port}" for port in ports)

    def peer(self, name):
        port, directory = free_port(), self.work / name
        self.callback(subprocess.run, [PEER, "stop", directory])
        subprocess.run([PEER, "start", name, directory, str(port)], check=True, stdout=subprocess.DEVNULL)
        return Server(self, name, port, FILTER)
