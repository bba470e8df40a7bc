/*
 * shared.h
 *		The module's area of the shared segment.
 *
 * It holds only results.  What the sampler needs to get them (its copy of the freelist, a mark per
 * buffer, the ghosts) is in the sampler's own memory, and is built again by its successor.
 */
#ifndef BD_SWEEP_SHARED_H
#define BD_SWEEP_SHARED_H

#include "storage/lwlock.h"

#include "server/iostats.h"
#include "sweep/advice.h"
#include "sweep/ledger.h"
#include "sweep/pins.h"

/* Everything that a reset zeroes, beside the ledger's totals, the pins and the churn table. */
typedef struct BdSweepCounts
{
	uint64 elapsed_ns;
	uint64 io[BD_IO_COUNTS];
	uint64 fed;		 /* buffers that the feeder put on the list */
	uint64 unusable; /* those of them that were in use again when their turn came */
	uint64 seen_loads;
	uint64 reloads;
	BdAdviceCounts advice;
} BdSweepCounts;

/* What has happened since the sampler's last round. */
typedef struct BdSweepNews
{
	BdLedgerStep step;
	uint64 fed;
	bool reset;
	uint64 ticks_before_reset; /* of those in "step" */
} BdSweepNews;

/* bd_sweep_lock guards all of it.  Under that lock, nobody takes a buffer or an LWLock. */
typedef struct BdSweepShared
{
	BdLedger ledger;
	BdSweepNews news;
	uint64 observed_ns;		  /* when the ledger was last advanced; 0 if never */
	uint64 free_buffers;	  /* BD_UNKNOWN while the sampler is still counting */
	uint64 most_free_buffers; /* in this interval of the history */

	BdSweepCounts counts;

	BdIoStats last_io;
	uint64 io_read_ns;		   /* when last_io was stored; 0 if never */
	int64 unplaced_ring_reads; /* see rings.c */

	int feeder_pid; /* 0 if none runs */
	BdPins pins;

	/* Then the churn table. */
} BdSweepShared;

/* NULL while this process has no segment. */
extern BdSweepShared *bd_sweep;
extern LWLock *bd_sweep_lock;

/* Takes the lock exclusively, and brings the ledger up to date.  The caller releases the lock. */
extern void bd_sweep_observe(void);

/* Adds what the server's statistics have gained.  Returns how many entries it had to visit. */
extern uint32 bd_sweep_poll_io(void);

/* One of the server's counts since the last reset, or BD_UNKNOWN. */
extern uint64 bd_sweep_io(const BdSweepCounts *counts, BdIoCount count);

/* The share of allocations whose page the sampler saw, or NaN. */
extern double bd_sweep_coverage(const BdSweepCounts *counts, uint64 allocations);

/* Saves or restores a count, which must be far from overflowing. */
extern void bd_sweep_archive_count(BdArchive *archive, uint64 *count);

#endif /* BD_SWEEP_SHARED_H */
