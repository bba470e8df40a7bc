/*
 * shared.c
 *		Brings the server's counters into the shared area.
 *
 * Readers do this as well as the sampler, so the exact figures are never a sample behind.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/clock.h"
#include "sweep/shared.h"

#define MAX_SAVED_COUNT (UINT64CONST(1) << 61)

BdSweepShared *bd_sweep;
LWLock *bd_sweep_lock;

void
bd_sweep_observe(void)
{
	BdStrategyReading reading;
	BdLedgerStep step;
	uint64 now;

	bd_strategy_attach();

	/* Reading under the lock keeps the readings of different processes in order. */
	LWLockAcquire(bd_sweep_lock, LW_EXCLUSIVE);
	bd_strategy_read(&reading);
	step = bd_ledger_advance(&bd_sweep->ledger, &reading, NBuffers);
	bd_sweep->news.step.ticks += step.ticks;
	bd_sweep->news.step.allocations += step.allocations;
	bd_sweep->news.step.sure_hits += step.sure_hits;
	if (!bd_io_counted(BD_IO_RING_READS))
		bd_sweep->unplaced_ring_reads -= (int64) step.allocations;

	if (reading.first_free < 0)
		bd_sweep->free_buffers = 0;
	else if (bd_sweep->free_buffers != BD_UNKNOWN)
		bd_sweep->free_buffers -= Min(step.sure_hits, bd_sweep->free_buffers);

	now = bd_now_ns();
	if (bd_sweep->observed_ns != 0)
		bd_sweep->counts.elapsed_ns += now - bd_sweep->observed_ns;
	bd_sweep->observed_ns = now;
}

uint32
bd_sweep_poll_io(void)
{
	BdIoCount ring_source = bd_io_counted(BD_IO_RING_READS) ? BD_IO_RING_READS : BD_IO_READS;
	uint64 began = bd_now_ns();
	BdIoStats stats;

	bd_io_read(&stats);

	/* A reading that overlaps the last one may be the older of the two. */
	LWLockAcquire(bd_sweep_lock, LW_EXCLUSIVE);
	if (began > bd_sweep->io_read_ns)
	{
		for (BdIoCount i = 0; i < BD_IO_COUNTS && bd_sweep->io_read_ns != 0; i++)
		{
			/* A count falls when the server's statistics are reset, or a database is dropped. */
			uint64 gain = stats.counts[i] - Min(stats.counts[i], bd_sweep->last_io.counts[i]);

			bd_sweep->counts.io[i] += gain;
			if (i == ring_source)
				bd_sweep->unplaced_ring_reads += (int64) gain;
		}
		bd_sweep->last_io = stats;
		bd_sweep->io_read_ns = bd_now_ns();
	}
	LWLockRelease(bd_sweep_lock);
	return stats.entries_visited;
}

uint64
bd_sweep_io(const BdSweepCounts *counts, BdIoCount count)
{
	/* Where the server does not count ring reads, rings.c works them out from all reads. */
	bool known = bd_io_counted(count == BD_IO_RING_READS ? BD_IO_READS : count);

	return known ? counts->io[count] : BD_UNKNOWN;
}

double
bd_sweep_coverage(const BdSweepCounts *counts, uint64 allocations)
{
	if (allocations == 0)
		return NAN;
	return (double) Min(counts->seen_loads, allocations) / (double) allocations;
}

void
bd_sweep_archive_count(BdArchive *archive, uint64 *count)
{
	bd_archive_u64(archive, count);
	(void) bd_archive_check(archive, *count <= MAX_SAVED_COUNT);
}
