/*
 * ledger.c
 *		Turns readings of the server's counters into totals that never go backwards.
 *
 * The server counts allocations and ticks, but not where an allocation found its buffer.  A victim
 * costs at least one tick, and a freelist hit none.  So between any two readings:
 *
 * 1. At least allocations - ticks were hits.
 * 2. If the hand moved, at least one was not.  Nothing tighter is sound: a DROP can fill the list
 *    and backends drain it again between the readings.
 *
 * What lies between the bounds goes to the victims if the list showed no sign of use, and otherwise
 * waits for the sampler, which has more evidence.
 */
#include "postgres.h"

#include "sweep/ledger.h"

/*
 * The backend that wraps the hand adds the pass afterwards.  If it is held up, others wrap the hand
 * for it, and the position is some laps short until it gets there.
 */
#define MAX_LATE_LAPS 1024

static uint64
advance_hand(BdLedger *ledger, const BdStrategyReading *reading, int buffers)
{
	int64 laps = (int32) (reading->passes - ledger->last.passes);
	int64 ticks;

	/* The hand's own word has overflowed, and the laps that it held are gone. */
	if (laps < -MAX_LATE_LAPS)
		laps = reading->hand < ledger->last.hand;

	ticks = laps * buffers + reading->hand - ledger->last.hand;
	if (ticks < 0)
		return 0;
	ledger->last.passes = reading->passes;
	ledger->last.hand = reading->hand;
	ledger->totals.passes += (uint64) laps;
	ledger->totals.ticks += (uint64) ticks;
	return (uint64) ticks;
}

static void
advance_allocations(BdLedger *ledger, uint64 count, BdLedgerStep *step)
{
	BdLedgerTotals *totals = &ledger->totals;
	uint64 allocations = count - ledger->last.allocations;
	uint64 victims_max;

	/* A settled count falls only when the server's 32-bit word wraps. */
	if (count < ledger->last.allocations)
		allocations = (uint32) allocations;

	victims_max = Min(allocations, ledger->unpaired_ticks);
	step->allocations = allocations;
	step->sure_hits = allocations - victims_max;
	totals->allocations += allocations;
	totals->hits += step->sure_hits;
	totals->hits_min += step->sure_hits;
	totals->hits_max += allocations - Min(victims_max, 1);
	if (ledger->list_used && victims_max > 0)
	{
		totals->victims++;
		totals->undecided += victims_max - 1;
	}
	else
		totals->victims += victims_max;
}

BdLedgerStep
bd_ledger_advance(BdLedger *ledger, const BdStrategyReading *reading, int buffers)
{
	BdLedgerStep step = {0};

	if (!ledger->has_hand)
	{
		ledger->last.passes = reading->passes;
		ledger->last.hand = reading->hand;
		ledger->last.last_free = reading->last_free;
		ledger->has_hand = true;
	}
	step.ticks = advance_hand(ledger, reading, buffers);
	ledger->unpaired_ticks += step.ticks;
	ledger->list_used |= reading->first_free >= 0 || reading->last_free != ledger->last.last_free;
	ledger->last.first_free = reading->first_free;
	ledger->last.last_free = reading->last_free;
	ledger->last.settled = reading->settled;
	if (!reading->settled)
		return step;

	if (ledger->has_allocations)
		advance_allocations(ledger, reading->allocations, &step);
	ledger->has_allocations = true;
	ledger->last.allocations = reading->allocations;
	ledger->unpaired_ticks = 0;
	ledger->list_used = reading->first_free >= 0;
	return step;
}

void
bd_ledger_decide(BdLedger *ledger, uint64 hits)
{
	BdLedgerTotals *totals = &ledger->totals;

	hits = Min(hits, totals->undecided);
	totals->hits += hits;
	totals->victims += totals->undecided - hits;
	totals->undecided = 0;
}
