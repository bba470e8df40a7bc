/*
 * rules_sweep.c
 *		What makes a buffer hard to come by: dirty victims, long sweeps, and pins.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "postmaster/bgwriter.h"
#include "storage/bufmgr.h"
#include "utils/timestamp.h"

#include "answers/findings.h"

#define MIN_WRITES 500

/* The share of its rounds in which the bgwriter must have reached its limit. */
#define STOPPED_SHARE 0.25

/* What the default bgwriter_lru_maxpages and bgwriter_delay allow. */
#define DEFAULT_WRITES_PER_SECOND 500

#define LONG_SWEEP_TICKS 10
#define MIN_TICKS 10000

/* An atomic add and a locked buffer header, with no other process competing. */
#define TICK_NS 20

/* Shares of the pool. */
#define PINNED_WARNING 0.75
#define PINNED_CRITICAL 0.95
#define HOLDER_SHARE 0.1

static void
judge_writes(BdCase *c)
{
	const double *n = c->counters;
	double writes = n[BD_BACKEND_WRITES];
	double rounds = c->busy_ns[BD_BACKEND_WRITES] / (BgWriterDelay * 1e6);
	bool off = bgwriter_lru_maxpages == 0 && n[BD_BGWRITER_WRITES] == 0;
	double cost = n[BD_WRITE_WAIT_NS];
	bool lowered = bgwriter_lru_maxpages * 1000.0 / BgWriterDelay < DEFAULT_WRITES_PER_SECOND;
	BdSeverity severity;
	BdFinding *finding;

	/* Writes beyond the sweep's victims are a ring's or new pages: no bgwriter prevents them. */
	if (writes < MIN_WRITES || writes < n[BD_BGWRITER_WRITES] || n[BD_VICTIMS] < writes / 2 ||
		!(off || n[BD_BGWRITER_STOPS] >= Max(STOPPED_SHARE * rounds, 1)))
		return;

	/* Any bulk change outruns the default limits, and its writes to the kernel cost little. */
	severity = lowered ? bd_severity(c, cost, BD_BACKEND_WRITES)
					   : bd_wait_severity(c, cost, BD_BACKEND_WRITES);
	finding = bd_add_finding(c, BD_BACKEND_WRITES_FINDING, severity, cost);
	finding->evidence =
		psprintf("Sessions wrote %s dirty pages themselves, which took %s. The bgwriter %s.",
				 bd_number(writes), bd_cost(c, cost),
				 off ? "is turned off"
					 : psprintf("wrote %s, and stopped at bgwriter_lru_maxpages %s times",
								bd_number(n[BD_BGWRITER_WRITES]), bd_number(n[BD_BGWRITER_STOPS])));
	finding->advice = psprintf(
		"Raise bgwriter_lru_maxpages from %d to about %.0f, or shorten bgwriter_delay, and reload.",
		bgwriter_lru_maxpages, 100 * ceil(2 * (writes + n[BD_BGWRITER_WRITES]) / rounds / 100));
}

static bool
scans_are_blamed(const BdCase *c)
{
	for (int i = 0; i < c->count; i++)
	{
		if (c->findings[i].code == BD_SEQUENTIAL_SCANS && c->findings[i].severity > BD_INFO)
			return true;
	}
	return false;
}

static void
judge_ticks(BdCase *c)
{
	const double *n = c->counters;
	double cost = n[BD_TICKS] * TICK_NS;
	BdSeverity severity = bd_severity(c, cost, BD_TICKS);
	BdFinding *finding;

	/* A full pool's first victim takes up to six passes, however healthy the server is. */
	if (n[BD_TICKS] < Max(MIN_TICKS, 6.0 * NBuffers) || n[BD_VICTIMS] == 0 ||
		n[BD_TICKS] < LONG_SWEEP_TICKS * n[BD_VICTIMS])
		return;

	/* Overlapping scans keep every buffer in use, and a larger pool is not their cure. */
	if (severity == BD_INFO && scans_are_blamed(c))
		return;

	finding = bd_add_finding(c, BD_LONG_SWEEPS, severity, cost);
	finding->evidence = psprintf(
		"The clock hand passed %s buffers for each of %s victims, at an estimated cost of %s.",
		bd_number(n[BD_TICKS] / n[BD_VICTIMS]), bd_number(n[BD_VICTIMS]), bd_cost(c, cost));
	finding->advice =
		"Nearly every buffer is pinned or in constant use: see buffer_diag.usage_counts. "
		"A somewhat larger shared_buffers leaves room for the pages that pass through.";
}

/* An interval's peak.  A statement that found no unpinned buffer saw what no sample may have. */
static double
pinned_share(const BdInterval *interval)
{
	uint64 failures = interval->figures.counters[BD_PIN_FAILURES];
	uint64 pinned = interval->figures.gauges[BD_PINNED_BUFFERS];

	if (failures != BD_UNKNOWN && failures > 0)
		return 1;
	return pinned == BD_UNKNOWN ? 0 : (double) pinned / NBuffers;
}

static void
judge_pins(BdCase *c)
{
	const BdInterval *peak = NULL;
	double failures = c->counters[BD_PIN_FAILURES];
	double lasted_ns = 0;
	BdFinding *finding;

	for (int i = 0; i < c->window->count; i++)
	{
		const BdInterval *interval = &c->window->intervals[i];

		if (pinned_share(interval) < PINNED_WARNING)
			continue;
		lasted_ns += (double) bd_interval_ns(interval);
		if (peak == NULL || pinned_share(interval) >= pinned_share(peak))
			peak = interval;
	}
	if (peak == NULL)
		return;

	finding =
		bd_add_finding(c, BD_PINS_EXHAUSTED,
					   pinned_share(peak) >= PINNED_CRITICAL ? BD_CRITICAL : BD_WARNING, lasted_ns);

	/* What little was pinned when a sample happened to look is no evidence. */
	if (bd_leader_share(c, BD_TOP_PINNED_RELATION, NBuffers) >= HOLDER_SHARE)
		finding->subject = bd_subject(&c->figures, BD_TOP_PINNED_RELATION);
	finding->evidence = psprintf(
		"%.0f%% of the %s buffers were pinned at once, shortly before %s.%s%s",
		100 * pinned_share(peak), bd_number(NBuffers),
		timestamptz_to_str(peak->end - peak->end % USECS_PER_SEC + USECS_PER_SEC),
		failures > 0 ? psprintf(" Statements that failed for it: %s.", bd_number(failures)) : "",
		finding->subject.label == NULL
			? ""
			: psprintf(" %s were seen pinned in %s.",
					   bd_number((double) c->figures.leaders[BD_TOP_PINNED_RELATION].weight),
					   finding->subject.label));
	finding->advice = "With every buffer pinned, statements fail with \"no unpinned buffers "
					  "available\". Each open cursor and each scan in a plan holds pins: close "
					  "cursors sooner, touch fewer partitions at once, or raise shared_buffers.";
}

void
bd_judge_sweep(BdCase *c)
{
	judge_writes(c);
	judge_ticks(c);
	judge_pins(c);
}
