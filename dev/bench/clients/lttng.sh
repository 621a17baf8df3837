#!/usr/bin/env bash
# lttng.sh PROGRAM [ARGUMENT...]: records a program without loss, under a daemon of its own.
set -euo pipefail

# Root's daemon and commands would use the machine's socket, whatever LTTNG_HOME says.
if ((EUID == 0)); then
    exec unshare --user --map-user=65534 --map-group=65534 "$0" "$@"
fi

LTTNG_HOME=$(mktemp --directory)
export LTTNG_HOME LTTNG_UST_ALLOW_BLOCKING=1
trap 'kill "$(<"$LTTNG_HOME/pid")"; rm -rf "$LTTNG_HOME"' EXIT
lttng-sessiond --background --quiet --no-kernel --pidfile="$LTTNG_HOME/pid"

control() { lttng --no-sessiond --quiet "$@"; }
control create bench --output="$PWD/trace"
control enable-channel --userspace --subbuf-size=1M --num-subbuf=8 --blocking-timeout=inf ranges
control add-context --userspace --channel=ranges --type=vtid
control enable-event --userspace --channel=ranges 'bench:*'
control start
"$@"
control destroy

babeltrace2 trace --component=sink.utils.counter --params=step=+0 |
    awk '/ Event messages?$/ { print "bench recorded", $1 / 2 }'
