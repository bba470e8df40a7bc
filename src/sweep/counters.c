/*
 * counters.c
 *		The one-row views of the freelist and the clock sweep.  Neither looks at a buffer.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/clock.h"
#include "core/process.h"
#include "core/rows.h"
#include "core/sampler.h"
#include "core/segment.h"
#include "sweep/shared.h"

PG_FUNCTION_INFO_V1(bd_sql_freelist);
PG_FUNCTION_INFO_V1(bd_sql_clock_sweep);

static void
begin_reading(BdSweepShared *copy, BdRows *rows, FunctionCallInfo fcinfo)
{
	bd_sweep_observe();
	*copy = *bd_sweep;
	LWLockRelease(bd_sweep_lock);
	bd_rows_begin(rows, fcinfo);
}

Datum
bd_sql_freelist(PG_FUNCTION_ARGS)
{
	BdSweepShared now;
	const BdLedgerTotals *totals = &now.ledger.totals;
	bool uncounted;
	BdRows rows;

	bd_begin_read();
	begin_reading(&now, &rows, fcinfo);

	/* Only the sampler sees the list grow. */
	uncounted = now.ledger.last.first_free >= 0 && bd_control->sampler_pid == 0;
	bd_put_count(&rows, uncounted ? BD_UNKNOWN : now.free_buffers);
	bd_put_count(&rows, totals->allocations);
	bd_put_count(&rows, totals->hits);
	bd_put_count(&rows, totals->hits_min);
	bd_put_count(&rows, totals->hits_max);
	bd_put_ratio(&rows, totals->hits, totals->allocations);
	bd_put_count(&rows, now.feeder_pid != 0 || now.counts.fed + now.counts.unusable > 0
							? now.counts.unusable
							: BD_UNKNOWN);
	bd_put_count(&rows, now.counts.fed);
	if (now.feeder_pid != 0)
		bd_put_int(&rows, now.feeder_pid);
	else
		bd_put_null(&rows);
	bd_end_row(&rows);
	return (Datum) 0;
}

Datum
bd_sql_clock_sweep(PG_FUNCTION_ARGS)
{
	BdSweepShared now;
	const BdLedgerTotals *totals = &now.ledger.totals;
	bool rings_known;
	double laps;
	BdRows rows;

	/* Where the server has no count of ring reads, polling is slow, and they take a sampler. */
	bd_begin_read();
	rings_known = bd_io_counted(BD_IO_RING_READS) || bd_control->sampler_pid != 0;
	if (bd_io_counted(BD_IO_RING_READS) || !rings_known)
		(void) bd_sweep_poll_io();
	begin_reading(&now, &rows, fcinfo);

	laps = (double) totals->ticks / NBuffers;
	bd_put_int(&rows, now.ledger.last.hand);
	bd_put_count(&rows, totals->passes);
	bd_put_count(&rows, totals->ticks);
	bd_put_count(&rows, totals->victims);
	bd_put_ratio(&rows, totals->ticks, totals->victims + totals->undecided);
	bd_put_double(&rows, laps > 0 ? bd_ms(now.counts.elapsed_ns) / laps : NAN);
	bd_put_count(&rows, rings_known ? bd_sweep_io(&now.counts, BD_IO_RING_READS) : BD_UNKNOWN);
	bd_put_count(&rows, bd_sweep_io(&now.counts, BD_IO_BACKEND_WRITES));
	bd_put_count(&rows, bd_sweep_io(&now.counts, BD_IO_BGWRITER_WRITES));
	bd_put_count(&rows, bd_sweep_io(&now.counts, BD_IO_READS));
	bd_put_count(&rows, bd_sweep_io(&now.counts, BD_IO_RING_WRITES));
	bd_put_count(&rows, bd_sweep_io(&now.counts, BD_IO_BGWRITER_STOPS));
	bd_put_pin_peak(&rows, &now.pins.peak);

	/* In sampled mode, most sessions could fail unseen. */
	bd_put_count(&rows, now.pins.failures > 0 || strcmp(bd_mode(), "sampled") != 0
							? now.pins.failures
							: BD_UNKNOWN);
	bd_end_row(&rows);
	return (Datum) 0;
}
