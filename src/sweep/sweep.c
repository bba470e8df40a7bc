/*
 * sweep.c
 *		The module's life: its shared area, reset, headline figures and saving.
 */
#include "postgres.h"

#include "sweep/churn.h"
#include "sweep/feeder.h"
#include "sweep/round.h"
#include "sweep/shared.h"
#include "sweep/sweep.h"

/* How long a reset waits for the background writer to finish a round. */
#define SETTLE_TRIES 100
#define SETTLE_US 1000

static void
load(void)
{
	bd_feeder_load();
	bd_pins_load();
}

static Size
shared_size(void)
{
	return sizeof(BdSweepShared) + bd_churn_size();
}

static void
shared_init(void *area)
{
	BdSweepShared *shared = area;

	shared->free_buffers = BD_UNKNOWN;
	shared->most_free_buffers = BD_UNKNOWN;
	bd_churn_init(shared + 1);
}

static void
attach(void *area, LWLock *lock)
{
	bd_sweep = area;
	bd_sweep_lock = lock;
}

static void
reset(void)
{
	BdLedger *ledger = &bd_sweep->ledger;
	uint64 ticks;

	(void) bd_sweep_poll_io();
	bd_sweep_observe();
	for (int tries = 0; tries < SETTLE_TRIES && !ledger->last.settled; tries++)
	{
		LWLockRelease(bd_sweep_lock);
		pg_usleep(SETTLE_US);
		bd_sweep_observe();
	}

	/* An incomplete count is no place to start from, so the next complete one is. */
	ledger->has_allocations = ledger->last.settled;
	ledger->totals = (BdLedgerTotals){0};
	ticks = bd_sweep->news.step.ticks;
	bd_sweep->news = (BdSweepNews){.step.ticks = ticks, .reset = true, .ticks_before_reset = ticks};
	bd_sweep->counts = (BdSweepCounts){0};
	bd_sweep->unplaced_ring_reads = Min(bd_sweep->unplaced_ring_reads, 0);
	bd_sweep->pins = (BdPins){0};
	bd_churn_clear();
	LWLockRelease(bd_sweep_lock);
}

static void
headline(BdHeadline *figures, bool close_interval)
{
	const BdLedgerTotals *totals = &bd_sweep->ledger.totals;
	const BdSweepCounts *counts = &bd_sweep->counts;
	uint64 *counters = figures->counters;

	LWLockAcquire(bd_sweep_lock, close_interval ? LW_EXCLUSIVE : LW_SHARED);
	counters[BD_ALLOCATIONS] = totals->allocations;
	counters[BD_FREELIST_HITS] = totals->hits;
	counters[BD_TICKS] = totals->ticks;
	counters[BD_VICTIMS] = totals->victims;
	counters[BD_READS] = bd_sweep_io(counts, BD_IO_READS);
	counters[BD_RING_READS] = bd_sweep_io(counts, BD_IO_RING_READS);
	counters[BD_SEEN_LOADS] = counts->seen_loads;
	counters[BD_RELOADS] = counts->reloads;
	counters[BD_BACKEND_WRITES] =
		counts->io[BD_IO_BACKEND_WRITES] -
		Min(counts->io[BD_IO_BACKEND_WRITES], counts->io[BD_IO_RING_WRITES]);
	counters[BD_BGWRITER_WRITES] = counts->io[BD_IO_BGWRITER_WRITES];
	counters[BD_BGWRITER_STOPS] = counts->io[BD_IO_BGWRITER_STOPS];
	figures->gauges[BD_FREE_BUFFERS] = bd_sweep->most_free_buffers;
	if (close_interval)
		bd_sweep->most_free_buffers = BD_UNKNOWN;
	bd_pins_headline(figures, close_interval);
	bd_churn_headline(figures, close_interval);
	LWLockRelease(bd_sweep_lock);
}

static void
archive(BdArchive *saved)
{
	BdLedgerTotals *totals = &bd_sweep->ledger.totals;
	BdSweepCounts *counts = &bd_sweep->counts;
	uint64 *const fields[] = {&totals->allocations, &totals->hits,	   &totals->hits_min,
							  &totals->hits_max,	&totals->victims,  &totals->undecided,
							  &totals->ticks,		&totals->passes,   &counts->elapsed_ns,
							  &counts->fed,			&counts->unusable, &counts->seen_loads,
							  &counts->reloads};

	for (size_t i = 0; i < lengthof(fields); i++)
		bd_sweep_archive_count(saved, fields[i]);
	(void) bd_archive_check(saved, totals->hits + totals->victims + totals->undecided ==
										   totals->allocations &&
									   totals->hits_min <= totals->hits &&
									   totals->hits + totals->undecided <= totals->hits_max &&
									   totals->hits_max <= totals->allocations);
	for (int i = 0; i < BD_IO_COUNTS; i++)
		bd_sweep_archive_count(saved, &counts->io[i]);
	bd_advice_archive(saved, &counts->advice);
	bd_pins_archive(saved);
	bd_churn_archive(saved);
}

const BdModule bd_sweep_module = {
	.name = "sweep",
	.load = load,
	.shared_size = shared_size,
	.shared_init = shared_init,
	.attach = attach,
	.reset = reset,
	.sample = bd_sweep_round,
	.headline = headline,
	.archive = archive,
};
