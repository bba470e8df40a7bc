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

#include "pgstat.h"
#include "utils/hsearch.h"

#include "answers/scans.h"
#include "server/scan_stats.h"

/* With more statistics entries than this, the walk skips intervals so that its cost stays level. */
#define ENTRIES_PER_INTERVAL 2000

/* Bounds the sampler's memory, to about 8 MB.  Further relations are left out. */
#define MAX_RELATIONS 100000

/* A relation with fewer accesses is not worth remembering. */
#define MIN_ACCESSES 100

typedef struct Remembered
{
	BdScanKey key;
	BdScanCounts counts;
	uint32 walk; /* the last that saw it */
} Remembered;

typedef struct Walk
{
	BdScanGains gains;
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

static void
classify(Walk *walk, const BdScanStats *stats, const BdScanCounts *gain)
{
	BdScanGains *gains = &walk->gains;
	int64 length = gain->scans * BD_LONG_SCAN_LENGTH;

	gains->accesses += gain->buffers;
	walk->explained += gain->writes;
	if (stats->surely_table || gain->scans == 0)
	{
		/* A scan returns a row or more per page.  Other accesses came through an index. */
		int64 scanned = Min(gain->buffers, gain->entries);

		walk->explained += scanned;
		gains->long_rows += gain->rows;
		if (gain->scans > 0 && gain->entries >= length)
		{
			gains->table_reads += Min(gain->reads, scanned);
			offer(&gains->table, stats->key, Min(gain->reads, scanned));
		}
	}
	else if (gain->entries >= length || gain->buffers >= length)
	{
		gains->long_scans += gain->scans;
		gains->long_entries += gain->entries;
		gains->long_buffers += gain->buffers + gain->entries;
		gains->long_rows += gain->rows;
		offer(&gains->index, stats->key, gain->buffers + gain->entries);
	}
	else
		walk->explained += gain->buffers + gain->entries;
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
		return;

	/* Lower totals mean that the server's statistics were reset. */
	if (!found || now->buffers < before->counts.buffers)
		before->counts = (BdScanCounts){0};
	gain.scans = Max(now->scans - before->counts.scans, 0);
	gain.entries = Max(now->entries - before->counts.entries, 0);
	gain.rows = Max(now->rows - before->counts.rows, 0);
	gain.writes = Max(now->writes - before->counts.writes, 0);
	gain.buffers = now->buffers - before->counts.buffers;
	gain.reads = Max(now->reads - before->counts.reads, 0);
	classify(walk, stats, &gain);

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

	/* Room made in a full table would let in old relations, whose whole totals looked like gains.
	 */
	if (!was_full && walk.seen < hash_get_num_entries(remembered))
		forget_dropped();

	gains->long_buffers =
		Min(gains->long_buffers, (uint64) Max((int64) gains->accesses - walk.explained, 0));
	gains->index.weight = Min(gains->index.weight, gains->long_buffers);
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
