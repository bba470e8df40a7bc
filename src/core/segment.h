/*
 * segment.h
 *		The shared segment: the core's control block, then one area per module.
 */
#ifndef BD_SEGMENT_H
#define BD_SEGMENT_H

#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/latch.h"
#include "storage/lwlock.h"

#include "server/worker.h"

/* Written by the process itself.  A mark counts only while it equals the process's pid. */
typedef struct BdProcessMarks
{
	volatile int opted_in_pid;
	volatile int hidden_pid;
} BdProcessMarks;

typedef struct BdControl
{
	int tranche; /* constant */
	Size size;	 /* of the whole segment; constant */

	LWLock reset_lock; /* held throughout a reset, before any module's lock */

	LWLock lock; /* guards the next eight; none of our other locks is taken under it */
	TimestampTz stats_reset;
	bool sampler_stopped; /* by stop() */
	int sampler_pid;	  /* 0 if none runs */
	Latch *sampler_latch;
	uint64 launch_ns;	   /* when a sampler was last asked for; 0 once it has arrived */
	bool launch_failed;	   /* that request found no worker slot */
	bool launched;		   /* some request has succeeded */
	BdWorkerHandle worker; /* from the last that did */

	pg_atomic_uint64 samples; /* rounds of the sampler since the segment was made */

	/* Since the last reset.  Any process may add to these, from a wrapper too. */
	pg_atomic_uint64 unattributed_waits; /* mapping waits whose partition is unknown */
	pg_atomic_uint64 waits_without_page; /* mapping and content waits whose page is unknown */
	pg_atomic_uint64 lost_events;		 /* what found no room in a queue or table */
	pg_atomic_uint64 displaced_entries;	 /* pushed out of a heavy-hitter table */

	pg_atomic_uint32 redirect_failure; /* the latest BdRedirectResult that cost us exact waits */

	BdProcessMarks processes[FLEXIBLE_ARRAY_MEMBER]; /* by process number */
} BdControl;

/* NULL while this process has no segment. */
extern BdControl *bd_control;

/* Asks for room in the server's main shared memory.  For _PG_init while preloading. */
extern void bd_segment_preload(void);

/* Finds or makes the segment.  Never raises; on failure, bd_segment_problem() says why. */
extern bool bd_segment_try_attach(void);
extern const char *bd_segment_problem(void);

/* As bd_segment_try_attach, but raises an error on failure. */
extern void bd_segment_attach(void);

/* Starts every module's figures afresh, and returns the new stats_reset. */
extern TimestampTz bd_segment_reset(void);

extern TimestampTz bd_stats_reset(void);

static inline void
bd_count_lost(uint64 events)
{
	pg_atomic_fetch_add_u64(&bd_control->lost_events, (int64) events);
}

#endif /* BD_SEGMENT_H */
