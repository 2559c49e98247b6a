"""A whole fleet logging in at once after a restart."""
import asyncio
import collections
import csv
import hashlib
import struct
import subprocess
import time

import mqtt
from harness import ROOT, report

TABLE = """CREATE DATABASE iot; CREATE TABLE iot.mqtt_user (
    username VARBINARY(64) PRIMARY KEY, password_hash CHAR(64), salt VARCHAR(64));"""
GIVE_UP_SECONDS = 120


def logins(bench):
    """From the start of the process until the last device has its CONNACK."""
    count = bench.size or 10_000
    names = bench.work / "names.csv"
    names.write_text("user_id\n" + "".join(f"device-{n}\n" for n in range(count)))
    users_config = f'auth.users_file = "{bench.work / "users.txt"}"'
    (bench.work / "users.conf").write_text(users_config)
    began = time.monotonic()
    generated = subprocess.check_output([ROOT / "sluice", "user", "import", names, "--generate", "--config", bench.work / "users.conf"], text=True)
    report(f"sluice user import of {count:,}", time.monotonic() - began, "s")
    passwords = {row["user_id"]: row["password"] for row in csv.DictReader(generated.splitlines())}
    measure(bench, "the users file", users_config, passwords)

    port = bench.peer("mariadb").port
    rows = ",".join(f"('{name}', '{hashlib.sha256((password + name).encode()).hexdigest()}', '{name}')" for name, password in passwords.items())
    subprocess.run(["mariadb", "-h127.0.0.1", f"-P{port}", "-uroot"], input=f"{TABLE} INSERT INTO iot.mqtt_user VALUES {rows}", text=True, check=True)
    measure(bench, "MariaDB with SHA-256", f"""authentication = [{{
        mechanism = password_based, backend = mysql, server = "127.0.0.1:{port}", database = iot, username = root
        query = "SELECT password_hash, salt FROM mqtt_user WHERE username = ${{username}} LIMIT 1"
        password_hash_algorithm {{ name = sha256, salt_position = suffix }}
    }}]""", passwords)


def measure(bench, source, config, passwords):
    sluice = bench.sluice(config)
    asyncio.run(storm(sluice, passwords))  # leaves each device a persistent session
    for _ in range(bench.runs):
        start_seconds = sluice.start()
        seconds, retries = asyncio.run(storm(sluice, passwords))
        report(f"{len(passwords):,} devices back, from {source}", start_seconds + seconds, f"s, of which the start {start_seconds:.1f}; retries {dict(retries)}")


async def storm(sluice, passwords):
    """Connects every device at once, and kills the server when all are in."""
    retries = collections.Counter()
    began = time.monotonic()
    devices = asyncio.gather(*(connect(sluice.port, name, password, retries) for name, password in passwords.items()))
    connections = await asyncio.wait_for(devices, GIVE_UP_SECONDS)
    seconds = time.monotonic() - began
    sluice.kill()
    for connection in connections:
        connection.transport.abort()
    return seconds, retries


async def connect(port, name, password, retries):
    """As a device would, it tries again a second after the server was busy or unavailable."""
    hello = mqtt.packet(0x10, mqtt.text("MQTT") + struct.pack(">BBHBBI", 5, 0xC0, 0, 5, 0x11, 7200) + mqtt.text(name) * 2 + mqtt.text(password))
    while True:
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(hello)
            connack = await reader.readexactly(5)
            code = connack[mqtt.varint(connack, 1)[1] + 1]
            if code == 0:
                return writer
            writer.close()
            if code not in (0x88, 0x89):
                raise RuntimeError(f"{name} was refused with {code:#x}")
            retries[f"{code:#x}"] += 1
        except (ConnectionError, asyncio.IncompleteReadError) as failure:
            retries[type(failure).__name__] += 1
        await asyncio.sleep(1)
