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

#define LONG_SWEEP_TICKS 10
#define MIN_TICKS 10000

/* An atomic add and a locked buffer header, with no other process competing. */
#define TICK_NS 20

/* Shares of the pool. */
#define PINNED_WARNING 0.75
#define PINNED_CRITICAL 0.95

static void
judge_writes(BdCase *c)
{
	const double *n = c->counters;
	double writes = n[BD_BACKEND_WRITES];
	double rounds = c->busy_ns[BD_BACKEND_WRITES] / (BgWriterDelay * 1e6);
	bool off = bgwriter_lru_maxpages == 0 && n[BD_BGWRITER_WRITES] == 0;
	double cost = n[BD_WRITE_WAIT_NS];
	BdFinding *finding;

	/* Writes beyond the sweep's victims are a ring's or new pages, and no bgwriter prevents them.
	 */
	if (writes < MIN_WRITES || writes < n[BD_BGWRITER_WRITES] || n[BD_VICTIMS] < writes / 2 ||
		!(off || n[BD_BGWRITER_STOPS] >= Max(STOPPED_SHARE * rounds, 1)))
		return;

	finding =
		bd_add_finding(c, BD_BACKEND_WRITES_FINDING, bd_severity(c, cost, BD_BACKEND_WRITES), cost);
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

static void
judge_ticks(BdCase *c)
{
	const double *n = c->counters;
	double cost = n[BD_TICKS] * TICK_NS;
	BdFinding *finding;

	/* A full pool's first victim takes up to six passes, however healthy the server is. */
	if (n[BD_TICKS] < Max(MIN_TICKS, 6.0 * NBuffers) || n[BD_VICTIMS] == 0 ||
		n[BD_TICKS] < LONG_SWEEP_TICKS * n[BD_VICTIMS])
		return;

	finding = bd_add_finding(c, BD_LONG_SWEEPS, bd_severity(c, cost, BD_TICKS), cost);
	finding->evidence = psprintf(
		"The clock hand passed %s buffers for each of %s victims, at an estimated cost of %s.",
		bd_number(n[BD_TICKS] / n[BD_VICTIMS]), bd_number(n[BD_VICTIMS]), bd_cost(c, cost));
	finding->advice =
		"Nearly every buffer is pinned or in constant use: see buffer_diag.usage_counts. "
		"A somewhat larger shared_buffers leaves room for the pages that pass through.";
}

static void
judge_pins(BdCase *c)
{
	const BdInterval *peak = NULL;
	double pinned = (double) c->figures.gauges[BD_PINNED_BUFFERS];
	double lasted_ns = 0;
	BdFinding *finding;

	for (int i = 0; i < c->window->count; i++)
	{
		const BdInterval *interval = &c->window->intervals[i];
		uint64 level = interval->figures.gauges[BD_PINNED_BUFFERS];

		if (level == BD_UNKNOWN || (double) level < PINNED_WARNING * NBuffers)
			continue;
		lasted_ns += (double) bd_interval_ns(interval);
		if (level == c->figures.gauges[BD_PINNED_BUFFERS])
			peak = interval;
	}
	if (peak == NULL)
		return;

	finding =
		bd_add_finding(c, BD_PINS_EXHAUSTED,
					   pinned >= PINNED_CRITICAL * NBuffers ? BD_CRITICAL : BD_WARNING, lasted_ns);
	finding->subject = bd_subject(&peak->figures, BD_TOP_PINNED_RELATION);
	finding->evidence = psprintf(
		"%s of %s buffers were pinned at once, shortly before %s%s.", bd_number(pinned),
		bd_number(NBuffers),
		timestamptz_to_str(peak->end - peak->end % USECS_PER_SEC + USECS_PER_SEC),
		finding->subject.label == NULL
			? ""
			: psprintf(", %s of them in %s",
					   bd_number((double) peak->figures.leaders[BD_TOP_PINNED_RELATION].weight),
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
