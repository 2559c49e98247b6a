# Puts the outside programs that the tests run on PATH, installing those that are missing. Sourced by ./test.

programs=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-test-programs
export PATH=$PATH:/usr/sbin:$programs/bin:$programs/sbin

# The tests start their own servers, so a package's service is neither started now nor at the next boot.
install_without_service() ( # Debian package
    policy=/usr/sbin/policy-rc.d
    if [ ! -e $policy ]; then
        trap 'rm -f $policy' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy && chmod +x $policy
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >/dev/null
    if [ -d /run/systemd/system ] && [ -e "/lib/systemd/system/$1.service" ]; then
        systemctl -q disable "$1"
    fi
)

# Debian keeps PostgreSQL's server programs off PATH.
found() { # command
    for bin in /usr/lib/postgresql/*/bin; do
        [[ ! -d $bin || :$PATH: == *:$bin:* ]] || PATH=$PATH:$bin
    done
    command -v "$1" >/dev/null
}

install_from_conda_forge() { # package
    if command -v micromamba >/dev/null; then
        echo "Installing conda-forge's $1 in $programs"
        micromamba "$([ -d "$programs/conda-meta" ] && echo install || echo create)" -q -y -p "$programs" -c conda-forge "$1"
    fi
}

install_package() { # Debian package, conda-forge package if there is one
    if command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
        echo "Installing Debian's $1"
        [ -n "${apt_updated:-}" ] || { apt-get update -qq && apt_updated=yes; }
        install_without_service "$1"
    elif [ -n "${2:-}" ]; then
        install_from_conda_forge "$2"
    fi
}

need() { # command, Debian package, conda-forge package if there is one
    found "$1" || install_package "$2" "${3:-}"
    found "$1" || { echo "error: the tests need $1. Install the package $2${3:+, or micromamba}." >&2; exit 1; }
}

need curl curl curl
need strace strace strace
need faketime faketime
need mkfs.ext4 e2fsprogs
need openssl openssl openssl
need mosquitto_pub mosquitto-clients mosquitto
need mosquitto mosquitto mosquitto
need mariadbd mariadb-server-core
need my_print_defaults mariadb-client
need initdb postgresql postgresql
need redis-server redis-server redis-server
need influxd influxdb
need promtool prometheus prometheus
need chromium chromium
need chromedriver chromium-driver

# Debian has no Helm. It gets a folder of its own, since micromamba creates none where npm has already put files.
PATH=$PATH:$programs-helm/bin
found helm || programs=$programs-helm install_from_conda_forge kubernetes-helm
found helm || { echo "error: the tests need helm. Install it, or micromamba." >&2; exit 1; }

# For the example workers.
need php php-cli php
need node nodejs nodejs
need npm npm nodejs
export NODE_PATH=$programs/node/node_modules
[ -d "$NODE_PATH/mqtt" ] || npm install --silent --no-audit --no-fund --prefix "$programs/node" mqtt@5

find_paho() {
    for PAHO_PYTHON in python3 /usr/bin/python3 "$programs/bin/python3"; do
        "$PAHO_PYTHON" -c 'import paho.mqtt.client' 2>/dev/null && return
    done
    return 1
}
find_paho || install_package python3-paho-mqtt paho-mqtt
find_paho || { echo "error: the tests need a python3 with paho-mqtt." >&2; exit 1; }
export PAHO_PYTHON
