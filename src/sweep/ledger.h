/*
 * ledger.h
 *		Turns readings of the server's counters into totals that never go backwards.
 *
 * Does no locking.  Usable without a backend.
 */
#ifndef BD_LEDGER_H
#define BD_LEDGER_H

#include "server/strategy.h"

/* Since the last reset.  allocations = hits + victims + undecided. */
typedef struct BdLedgerTotals
{
	uint64 allocations;
	uint64 hits; /* taken from the freelist: the best estimate, between the next two */
	uint64 hits_min;
	uint64 hits_max;
	uint64 victims;	  /* found by the hand */
	uint64 undecided; /* one or the other: see bd_ledger_decide */
	uint64 ticks;
	uint64 passes;
} BdLedgerTotals;

/* What one reading added. */
typedef struct BdLedgerStep
{
	uint64 ticks;
	uint64 allocations;
	uint64 sure_hits;
} BdLedgerStep;

typedef struct BdLedger
{
	BdLedgerTotals totals;

	bool has_hand;		  /* "last" holds a reading */
	bool has_allocations; /* ... and the count of a settled one */
	BdStrategyReading last;
	uint64 unpaired_ticks; /* since the last settled reading */
	bool list_used;		   /* since then, the freelist is known to have held something */
} BdLedger;

extern BdLedgerStep bd_ledger_advance(BdLedger *ledger, const BdStrategyReading *reading,
									  int buffers);

/* Counts up to "hits" of the undecided allocations as hits, and the rest as victims. */
extern void bd_ledger_decide(BdLedger *ledger, uint64 hits);

#endif /* BD_LEDGER_H */
