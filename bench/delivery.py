"""The ways in and out that replace a hand-made inbox."""
import json
import os
import subprocess
import sys
import time

from harness import ROOT, compare, queue, report
from throughput import WARM_UP_SECONDS

TABLE = """CREATE DATABASE iot; CREATE TABLE iot.telemetry (
    row_id BIGINT AUTO_INCREMENT PRIMARY KEY, message_key CHAR(32) NOT NULL UNIQUE, device_id VARCHAR(64),
    temperature DOUBLE, reported_at DATETIME(3))"""


def sql(bench):
    """From the first MQTT publish until the last row is committed in MariaDB, which syncs each commit."""
    port = bench.peer("mariadb").port

    def run(statement):
        command = ["mariadb", "-h127.0.0.1", f"-P{port}", "-uroot", "-N", "-e", statement]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(TABLE)
    sluice = bench.sluice(queue("groups.default { sink = rows, batch.size = 500 }") + f"""
        sinks.rows {{
          type = sql, url = "jdbc:mariadb://127.0.0.1:{port}/iot", username = root, table = telemetry
          columns {{ message_key = id, device_id = payload.device_id, temperature = payload.data.temp, reported_at = event_time }}
        }}""")
    published = 0
    for messages in [100_000] + [int(50_000 * bench.seconds)] * bench.runs:
        began = time.monotonic()
        sluice.drive("pub", "-n", messages)
        while sluice.progress()["lag"] and time.monotonic() < began + 300:
            time.sleep(0.1)
        seconds = time.monotonic() - began
        report(f"MQTT to rows, {messages:,} in {seconds:.1f} s" + ("" if published else " (warm-up)"), messages / seconds, "/s")
        published += messages
    report(f"rows in the table, of {published:,} published", int(run("SELECT COUNT(*) FROM iot.telemetry")))


def worker(bench):
    """One worker of the Java library, with its defaults and an empty handler, works off a backlog in a new JVM."""
    sluice = bench.sluice(queue())
    rates = []
    for messages in [int(20_000 * bench.seconds)] + [int(100_000 * bench.seconds)] * bench.runs:
        sluice.drive("pub", "-n", messages)
        command = ["java", "-cp", ROOT / "target" / "sluice.jar", ROOT / "bench" / "EmptyWorker.java",
                   f"127.0.0.1:{sluice.port}", str(messages)]
        server_cpu, worker_cpu = sluice.cpu_seconds(), sum(os.times()[2:4])
        seconds = float(subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=900))
        server_cpu, worker_cpu = sluice.cpu_seconds() - server_cpu, sum(os.times()[2:4]) - worker_cpu
        if sluice.progress()["lag"]:
            raise RuntimeError(f"the worker left messages unsettled: {sluice.progress()}")
        rates.append(round(messages / seconds))
    compare("one worker with an empty handler", {"sluice": rates[1:]})
    report("CPU for a million in the last run, the server", 1e6 * server_cpu / messages, "s")
    report("CPU for a million in the last run, the worker with its start", 1e6 * worker_cpu / messages, "s")


def webhook(bench):
    """Eight connections with 100 requests pipelined on each, as EMQX sends them."""
    sluice = bench.sluice(queue() + "sources.webhook.token = benchmark-token")
    rates = []
    for seconds in [WARM_UP_SECONDS] + [bench.seconds] * bench.runs:
        command = [sys.executable, ROOT / "bench" / "webhook.py", "--port", str(sluice.http_port), "--seconds", str(round(seconds))]
        output = subprocess.check_output(command, env={**os.environ, "WEBHOOK_TOKEN": "benchmark-token"})
        rates.append(json.loads(output)["stored_per_second"])
    compare("webhook ingest", {"sluice": rates[1:]})
