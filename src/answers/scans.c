/*
 * scans.c
 *		Tells, interval by interval, which scans the pool's traffic comes from.
 *
 * A million lookups by key and one scan over a million dead index entries churn the pool alike, and
 * want different cures.  The server's per-relation statistics tell them apart, but their totals
 * bury an incident, so the sampler keeps the previous totals in its own memory and takes the gains.
 *
 * The server charges a table, not the index, for the pages that an index scan visits.  So a long
 * scan's accesses are an estimate: at most its own pages and one more per entry, and at most what
 * the short scans, the table scans and the writes leave unexplained.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "pgstat.h"
#include "utils/hsearch.h"

#include "answers/scans.h"
#include "core/segment.h"
#include "server/scan_stats.h"

/* With more statistics entries than this, the walk skips intervals so that its cost stays level. */
#define ENTRIES_PER_INTERVAL 2000

/* Bounds the sampler's memory, to about 8 MB.  Further relations count as lost events. */
#define MAX_RELATIONS 100000

/* A relation with fewer accesses is not worth remembering. */
#define MIN_ACCESSES 100

/* Scans are long from this many entries or pages each, or from this many for each live row. */
#define LONG_SCAN 100
#define WASTE 10

/* The most pages of an index that a write is taken to visit. */
#define DESCENT 5

typedef struct Remembered
{
	BdScanKey key;
	BdScanCounts counts;
	uint32 walk; /* the last that saw it */
} Remembered;

typedef struct Walk
{
	BdScanGains gains;
	List *indexes; /* their gains, which wait until all writes are known */
	int64 writes;
	int64 explained; /* accesses that are not a long index scan's */
	int64 seen;		 /* remembered relations that still exist */
} Walk;

static HTAB *remembered;
static uint32 walks;
static int64 intervals_to_skip;

static void
offer(BdLeader *leader, BdScanKey key, int64 weight)
{
	if ((uint64) weight > leader->weight)
		*leader = (BdLeader){.weight = weight,
							 .page.relation = {.database = key.database, .relfilenode = key.relid}};
}

/* A scan returns a row or more per page.  A table's other accesses came through an index. */
static void
count_table(Walk *walk, const BdScanStats *table)
{
	const BdScanCounts *gain = &table->counts;
	int64 scanned = Min(gain->buffers, gain->entries);

	walk->writes += gain->writes;
	walk->explained += scanned + gain->writes;
	walk->gains.long_rows += gain->rows;
	if (gain->scans > 0 && gain->entries >= LONG_SCAN * gain->scans)
	{
		walk->gains.table_reads += Min(gain->reads, scanned);
		offer(&walk->gains.table, table->key, Min(gain->reads, scanned));
	}
}

/* On a standby this may be a table too. */
static void
count_index(Walk *walk, const BdScanStats *index)
{
	const BdScanCounts *gain = &index->counts;
	BdScanGains *gains = &walk->gains;
	int64 for_writes = Min(gain->buffers, DESCENT * walk->writes);
	int64 buffers = gain->buffers - for_writes;
	int64 length = Max(gain->entries, buffers);

	walk->explained += for_writes;
	if (gain->scans == 0)
		gains->long_rows += gain->rows;
	else if (length >= LONG_SCAN * gain->scans || length >= WASTE * (gain->rows + gain->scans))
	{
		gains->long_scans += gain->scans;
		gains->long_entries += gain->entries;
		gains->long_buffers += buffers + gain->entries;
		gains->long_rows += gain->rows;
		offer(&gains->index, index->key, buffers + gain->entries);
	}
	else
		walk->explained += buffers + gain->entries;
}

static void
count_gain(Walk *walk, const BdScanStats *gain)
{
	walk->gains.accesses += gain->counts.buffers;
	if (gain->surely_table)
		count_table(walk, gain);
	else if (gain->counts.buffers > 0)
	{
		BdScanStats *copy = palloc(sizeof(BdScanStats));

		*copy = *gain;
		walk->indexes = lappend(walk->indexes, copy);
	}
}

static void
visit(const BdScanStats *stats, void *arg)
{
	Walk *walk = arg;
	const BdScanCounts *now = &stats->counts;
	bool has_room = hash_get_num_entries(remembered) < MAX_RELATIONS;
	bool found;
	Remembered *before;
	BdScanCounts gain;

	if (now->buffers < MIN_ACCESSES)
		return;
	before = hash_search(remembered, &stats->key, has_room ? HASH_ENTER : HASH_FIND, &found);
	if (before == NULL)
	{
		bd_count_lost(1);
		return;
	}

	/* Lower totals mean that the server's statistics were reset. */
	if (!found || now->buffers < before->counts.buffers)
		before->counts = (BdScanCounts){0};
	gain.scans = Max(now->scans - before->counts.scans, 0);
	gain.entries = Max(now->entries - before->counts.entries, 0);
	gain.rows = Max(now->rows - before->counts.rows, 0);
	gain.writes = Max(now->writes - before->counts.writes, 0);
	gain.buffers = now->buffers - before->counts.buffers;
	gain.reads = Max(now->reads - before->counts.reads, 0);
	count_gain(walk, &(BdScanStats){stats->key, gain, stats->surely_table});

	before->counts = *now;
	before->walk = walks;
	walk->seen++;
}

static void
forget_dropped(void)
{
	HASH_SEQ_STATUS all;
	Remembered *relation;

	hash_seq_init(&all, remembered);
	while ((relation = hash_seq_search(&all)) != NULL)
	{
		if (relation->walk != walks)
			hash_search(remembered, &relation->key, HASH_REMOVE, NULL);
	}
}

void
bd_scans_forget(void)
{
	hash_destroy(remembered);
	remembered = NULL;
	intervals_to_skip = 0;
}

BdScanGains
bd_scan_gains(void)
{
	Walk walk = {.gains.known = remembered != NULL};
	BdScanGains *gains = &walk.gains;
	bool was_full;
	uint64 unexplained;
	ListCell *index;

	if (!pgstat_track_counts || intervals_to_skip-- > 0)
		return (BdScanGains){0};
	if (remembered == NULL)
	{
		HASHCTL options = {.keysize = sizeof(BdScanKey), .entrysize = sizeof(Remembered)};

		remembered = hash_create("buffer_diag scans", 256, &options, HASH_ELEM | HASH_BLOBS);
	}
	was_full = hash_get_num_entries(remembered) >= MAX_RELATIONS;

	walks++;
	intervals_to_skip = bd_visit_scan_stats(visit, &walk) / ENTRIES_PER_INTERVAL;
	foreach(index, walk.indexes)
		count_index(&walk, lfirst(index));

	/* Room made in a full table would let in old relations, whose totals would pass for gains. */
	if (!was_full && walk.seen < hash_get_num_entries(remembered))
		forget_dropped();
	else if (was_full && walk.seen < MAX_RELATIONS / 2)
		bd_scans_forget();

	/* The leader keeps its share of an estimate that is cut down. */
	unexplained = (uint64) Max((int64) gains->accesses - walk.explained, 0);
	if (gains->long_buffers > unexplained)
	{
		double share = (double) gains->index.weight / (double) gains->long_buffers;

		gains->index.weight = (uint64) (share * (double) unexplained);
		gains->long_buffers = unexplained;
	}
	if (gains->long_scans == 0)
		gains->long_rows = 0;
	return *gains;
}

void
bd_scans_publish(const BdScanGains *gains, BdHeadline *figures)
{
	if (!gains->known)
		return;
	figures->counters[BD_BUFFER_ACCESSES] = gains->accesses;
	figures->counters[BD_TABLE_SCAN_READS] = gains->table_reads;
	figures->counters[BD_LONG_SCANS] = gains->long_scans;
	figures->counters[BD_LONG_SCAN_ENTRIES] = gains->long_entries;
	figures->counters[BD_LONG_SCAN_BUFFERS] = gains->long_buffers;
	figures->counters[BD_LONG_SCAN_ROWS] = gains->long_rows;
	figures->leaders[BD_TOP_SCANNED_TABLE] = gains->table;
	figures->leaders[BD_TOP_SCANNED_INDEX] = gains->index;
}
