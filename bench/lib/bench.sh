# shellcheck shell=bash
# What the benchmarks share: a throwaway server, and a little arithmetic.

# shellcheck source=scripts/lib/cluster.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/cluster.sh"

# median NUMBER...
median() {
	printf '%s\n' "$@" | sort -g |
		awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# calc EXPRESSION: floating-point arithmetic.
calc() { awk "BEGIN { printf \"%.10g\n\", $1 }"; }

# cpu_ns PID: the CPU time that a process has used.
cpu_ns() { cut -d ' ' -f 1 "/proc/$1/schedstat"; }

# await_bpftrace PID OUTPUT [LOG]: waits until its script has printed "ready".
await_bpftrace() {
	until grep -q ready "$2"; do
		kill -0 "$1" || die "bpftrace did not start${3:+: $(<"$3")}"
		sleep 0.1
	done
}

# stop_bpftrace PID: it can miss a signal, and then goes on for ever.
stop_bpftrace() {
	while kill -INT "$1" 2>/dev/null; do
		timeout 5 tail --pid="$1" -s 0.05 -f /dev/null || true
	done
	wait "$1"
}

# Prints what a figure was measured on.
describe_machine() {
	printf '%s, %s cores of %s, Linux %s\n' "$("$PG_CONFIG" --version)" "$(nproc)" \
		"$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)" "$(uname -r)"
}

# cluster_scenario NAME SCENARIO 'setting = value'...: starts a cluster with the extension and the
# data of a folder of test/scenarios.
cluster_scenario() {
	local scenario=$TOP/test/scenarios/$2
	cluster_create "$1" "$(<"$scenario/conf")" "${@:3}"
	cluster_start "$1"
	sql 'CREATE EXTENSION buffer_diag'
	psql -Xq -v ON_ERROR_STOP=1 -f "$scenario/setup.sql"
}
