#!/usr/bin/env bash
# Runs the cluster simulation for ./test simulate and ./test planted. See docs/faults.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

mvn -B -q -ntp test-compile dependency:build-classpath -Dmdep.outputFile=target/test-classpath
classpath=target/test-classes:target/classes:$(cat target/test-classpath)

play() {
    java -ea -Xmx1g -XX:+UseSerialGC -Dsluice.log.level="${LOG_LEVEL:-off}" -cp "$1" \
        sluice.cluster.simulation.Seeds "$2" "$3"
}

if [ "$1" = simulate ]; then
    play "$classpath" "${2:-10000}" "${3:-1}"
    exit
fi

missed=0
for bug in src/test/planted-bugs/*.patch; do
    # The patched class is compiled apart and put first on the class path, so the sources stay as they are.
    source=$(sed -n 's|^+++ b/||p' "$bug")
    rm -rf target/planted && mkdir target/planted
    patch -s -o "target/planted/${source##*/}" "$source" "$bug"
    javac -proc:none -cp "$classpath" -d target/planted target/planted/*.java
    found=$(play "target/planted:$classpath" 2000 1 | grep '^Seed' | sed -n '1s/:.*//p') || true
    echo "$(basename "$bug" .patch): ${found:-NOT FOUND}"
    [ -n "$found" ] || missed=1
done
exit $missed
