/*
 * headline.h
 *		The few figures that modules publish to one another, and that history keeps per interval.
 *
 * The saved file stores these by position: add members at the end of an enum.
 */
#ifndef BD_HEADLINE_H
#define BD_HEADLINE_H

#include "server/page.h"

/* Totals since the last reset.  They only grow in between. */
typedef enum BdCounter
{
	/* waits */
	BD_SAMPLED_NS, /* wall time that the sampler has covered */
	BD_ACTIVE_NS,  /* process time spent in statements (sampled) */
	BD_RUNNING_NS, /* the part of that with no wait event: on a CPU, or queued for one */
	BD_MAPPING_WAITS,
	BD_MAPPING_WAIT_NS,
	BD_CONTENT_WAITS,
	BD_CONTENT_WAIT_NS,
	BD_READ_WAIT_NS,  /* statements waiting for data file reads (sampled) */
	BD_WRITE_WAIT_NS, /* ... for data file writes */
	BD_SYNC_WAIT_NS,  /* ... for data file fsyncs */

	/* sweep */
	BD_ALLOCATIONS,
	BD_FREELIST_HITS,
	BD_TICKS,
	BD_VICTIMS,
	BD_READS, /* blocks read into the pool, by the server's own count */
	BD_RING_READS,
	BD_SEEN_LOADS,	   /* allocations whose page the sampler saw */
	BD_RELOADS,		   /* estimated: those of them that a pool 8 times as large would have spared */
	BD_PIN_FAILURES,   /* "no unpinned buffers available", where the library was loaded */
	BD_BACKEND_WRITES, /* from 16 on, without those of rings; on 15, with extensions too */
	BD_BGWRITER_WRITES,
	BD_BGWRITER_STOPS, /* rounds cut short by bgwriter_lru_maxpages */

	/* drops */
	BD_DROPS, /* removals from the shared pool, outside replay */
	BD_DROP_FILES,
	BD_DROP_FULL_SCANS,
	BD_DROP_STATEMENT_NS, /* the statements, less any removal made within them */
	BD_DROP_SYNC_NS,	  /* the part of that in fsync, where it was measured */
	BD_DROP_WAL_NS,		  /* making the WAL record durable, between statement and removal */
	BD_DROP_TOTAL_NS,	  /* the removals; the next three hold the parts that were measured */
	BD_DROP_SCAN_NS,
	BD_DROP_FILE_NS,
	BD_DROP_CHECKPOINT_NS,
	BD_DROP_DATABASE_UNSPLIT_NS, /* the part of the rest that DROP DATABASE took */
	BD_REPLAY_DROPS,
	BD_REPLAY_FULL_SCANS,
	BD_REPLAY_UNKNOWN_SIZES, /* full scans because a fork's size was not known */
	BD_REPLAY_DROP_NS,
	BD_REPLAY_SCAN_NS,
	BD_REPLAY_UNSPLIT_NS, /* the part of BD_REPLAY_DROP_NS whose parts are unknown */
	BD_TEMP_DROPS,		  /* drops and truncations of temporary relations */
	BD_TEMP_DROP_NS,

	/* answers: from the server's per-relation statistics, and only in closed intervals */
	BD_BUFFER_ACCESSES,
	BD_TABLE_SCAN_READS, /* blocks read of tables that are being scanned whole */
	BD_LONG_SCANS,		 /* index scans that visit many entries or pages */
	BD_LONG_SCAN_ENTRIES,
	BD_LONG_SCAN_BUFFERS, /* estimated accesses, to the index and its table */
	BD_LONG_SCAN_ROWS,	  /* live rows that they fetched */

	BD_COUNTERS
} BdCounter;

/* Levels: the highest seen since the interval was last closed. */
typedef enum BdGauge
{
	BD_FREE_BUFFERS,
	BD_PINNED_BUFFERS,

	BD_GAUGES
} BdGauge;

/* Who gained the most since the interval was last closed. */
typedef enum BdLeaderKind
{
	BD_TOP_ACTIVE_QUERY,	 /* weight: ns in statements */
	BD_TOP_MAPPING_QUERY,	 /* ns waited */
	BD_TOP_CONTENT_QUERY,	 /* ns waited */
	BD_TOP_MAPPING_RELATION, /* ns waited */
	BD_TOP_CONTENT_RELATION, /* ns waited */
	BD_TOP_MAPPING_PAGE,	 /* ns waited */
	BD_TOP_CONTENT_PAGE,	 /* ns waited */
	BD_TOP_LOAD_RELATION,	 /* estimated pages loaded, rings aside */
	BD_TOP_RING_RELATION,	 /* estimated pages read through rings */
	BD_TOP_PINNED_RELATION,	 /* buffers pinned at the peak */
	BD_TOP_READ_QUERY,		 /* ns waited for data file reads */
	BD_TOP_SCANNED_TABLE,	 /* blocks read; "relfilenode" holds the relation's oid */
	BD_TOP_SCANNED_INDEX,	 /* estimated accesses by long scans; an oid likewise */

	BD_LEADERS
} BdLeaderKind;

typedef struct BdLeader
{
	uint64 weight; /* 0 if there is no leader */
	uint64 queryid;
	BdPage page; /* for a query only the database is set, for a relation no fork or block */
} BdLeader;

#define BD_UNKNOWN PG_UINT64_MAX

typedef struct BdHeadline
{
	uint64 counters[BD_COUNTERS]; /* BD_UNKNOWN where no module knows */
	uint64 gauges[BD_GAUGES];	  /* likewise */
	BdLeader leaders[BD_LEADERS];
} BdHeadline;

/*
 * Asks every module for its figures.  Only the sampler may close the interval, which starts gauges
 * and leaders afresh.  The caller must hold no module's lock.
 */
extern void bd_headline(BdHeadline *headline, bool close_interval);

#endif /* BD_HEADLINE_H */
