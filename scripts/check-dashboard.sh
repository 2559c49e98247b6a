#!/usr/bin/env bash
# Checks the dashboard's format, lint and types. With --write, it formats and applies the safe fixes first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/dashboard-checks"

[ node_modules -nt package-lock.json ] || npm ci --silent --no-audit --no-fund
node_modules/.bin/biome check --config-path . --error-on-warnings "$@" ../../src/main/resources/dashboard
node_modules/.bin/tsc
