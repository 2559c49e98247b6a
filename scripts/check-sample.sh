#!/usr/bin/env bash
# Installs the libraries for workers, and builds examples/workers/spring-boot against them outside the checkout. On each
# Spring Boot it works off a backlog while first it and then the server are killed. Run by ./test sample.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
sluice=$PWD/bin/sluice
orders=200
./sluice --version # builds it
mvn -B -q -f workers install

place=$(mktemp -d)
server='' shop=''
trap 'kill -9 $server $shop 2>/dev/null || true; wait; rm -rf "$place"' EXIT
cp -r examples/workers/spring-boot/. "$place"
cd "$place"

eventually() { # command...
    for ((until = SECONDS + 180; SECONDS < until; )); do
        "$@" && return
        sleep 0.1
    done
    tail -n 30 ./*.log
    echo "error: this never held: $*" >&2
    exit 1
}

serve() { # MQTT address, HTTP address
    : >server.log
    "$sluice" serve --config sluice.conf --mqtt "$1" --http "$2" >>server.log 2>&1 &
    server=$!
    eventually grep -q 'Sluice is ready' server.log
}

start_shop() {
    : >shop.log
    java -jar target/shop.jar --server.port=0 --sluice.mqtt.server="$mqtt" >>shop.log 2>&1 &
    shop=$!
}

total() { # queue, name
    curl -sf -u "$SLUICE_API_KEY" "$SLUICE_URL/api/v5/queue/$1/groups/default/progress" | grep -oP "\"$2\":\K\d+" || echo 0
}

reaches() { # queue, name, count
    [ "$(total "$1" "$2")" -ge "$3" ]
}

actuator_says() { # path, text
    curl -s "http://127.0.0.1:$(grep -oP 'started on port \K\d+' shop.log)/actuator/$1" | grep -q "$2"
}

cat >sluice.conf <<'END'
storage.min_free = 0
queues.orders.topic_filter = orders
queues.sms.topic_filter = "sms/#"
END

for boot in 4.2.0 3.5.16; do
    sed -i "/<parent>/,/<\/parent>/ s|<version>.*</version>|<version>$boot</version>|" pom.xml
    rm -rf data target
    mvn -B -q package

    serve 127.0.0.1:0 127.0.0.1:0
    mqtt=$(sed -n 's/\\//g; s/^mqtt=//p' data/server.properties)
    SLUICE_URL=$(sed -n 's/\\//g; s/^url=//p' data/server.properties)
    SLUICE_API_KEY=$(cut -d: -f1,2 data/api_key.txt)
    export SLUICE_URL SLUICE_API_KEY
    { seq -f '{"id":%g,"phone":"555-0100"}' "$orders"; echo 'not JSON'; } | "$sluice" pub orders --lines

    start_shop
    eventually reaches orders acked 20
    kill -9 "$shop" && wait "$shop" 2>/dev/null || true
    start_shop
    eventually reaches orders acked 100
    kill -9 "$server" && wait "$server" 2>/dev/null || true
    eventually actuator_says health '"status":"DOWN"'
    serve "$mqtt" "${SLUICE_URL#http://}"

    eventually reaches orders acked "$orders"
    eventually reaches orders dead 1
    eventually actuator_says health '"shop.ship":"connected"'
    eventually actuator_says metrics/sluice.listener.messages '"ack"'
    scheduled=$(curl -sf -u "$SLUICE_API_KEY" "$SLUICE_URL/api/v5/scheduled/stats" | grep -oP '"scheduled":\K\d+')
    [ "$scheduled" = "$orders" ] || { echo "error: $orders orders gave $scheduled texts." >&2; exit 1; }
    eventually reaches sms enqueued "$orders"

    kill "$shop" "$server" && wait
    echo "The sample works on Spring Boot $boot: $orders orders gave $scheduled texts."
done
