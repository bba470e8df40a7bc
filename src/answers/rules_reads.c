/*
 * rules_reads.c
 *		Why pages are being read into the pool, and so why mapping locks are held.
 *
 * Only loading or evicting a page takes a mapping lock exclusively, so whatever causes the reads
 * also gets the mapping waits.  The pool's size is the last suspect: a larger one does not cure
 * scans, or a query that reads without end.
 */
#include "postgres.h"

#include <math.h>

#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/builtins.h"

#include "answers/findings.h"
#include "server/host.h"

/* Fewer reads than this, in all or per second, explain nothing. */
#define MIN_READS 1000
#define MIN_READS_PER_SECOND 100

/* A table that was read this many times over is being scanned again and again. */
#define REPEATED_PASSES 3

/* A restore or a migration makes a few passes too, one for each index or constraint. */
#define ROUTINE_PASSES 6

/* The share of the pool that a table may fill and still be worth prewarming. */
#define FITTING_SHARE 0.9

/* What copying a page from the kernel's cache costs at least, and what a device takes at least. */
#define MIN_READ_NS 1e3
#define DEVICE_READ_NS 50e3

/* Read waits for each known read at which most reads must be unreported, given a mapping storm. */
#define UNREPORTED_READ_NS 1e6

/* The share of the scans' reads from which one table stands for them all. */
#define CHIEF_SHARE 0.5

/* Buffers or entries per row at which a query is wasteful, by how sure the evidence is. */
#define DEAD_BUFFERS_PER_ROW 5
#define CACHED_BUFFERS_PER_ROW 100
#define LONG_SCAN_PER_ROW 1000
#define ANY_QUERY_PER_ROW 10000

/* The most CPU time that visiting a cached page is taken to cost. */
#define MAX_ACCESS_NS 5e3

#define DESCENT_PAGES 4
#define ENTRIES_PER_LEAF 200

typedef struct Reads
{
	double all;
	double ring;
	double mapping_ns;
	double read_ns;
} Reads;

static bool
is_heavy(const BdCase *c, double reads, BdCounter counter)
{
	return reads >= MIN_READS && reads >= MIN_READS_PER_SECOND * c->busy_ns[counter] / 1e9;
}

static bool
is_storm(const BdCase *c)
{
	return bd_wait_severity(c, c->counters[BD_MAPPING_WAIT_NS], BD_MAPPING_WAIT_NS) > BD_INFO;
}

static char *
mapping_evidence(const BdCase *c)
{
	if (c->counters[BD_MAPPING_WAIT_NS] == 0)
		return "";
	return psprintf(" Sessions waited %s for BufferMapping.",
					bd_cost(c, c->counters[BD_MAPPING_WAIT_NS]));
}

/* The queries that may be behind the reads, likeliest first. */
static const BdLeaderKind suspects[] = {BD_TOP_READ_QUERY, BD_TOP_MAPPING_QUERY,
										BD_TOP_ACTIVE_QUERY};

static uint64
reading_query(const BdCase *c)
{
	for (int i = 0; i < lengthof(suspects); i++)
	{
		const BdLeader *query = &c->figures.leaders[suspects[i]];

		if (query->weight > 0 && query->queryid != 0)
			return query->queryid;
	}
	return 0;
}

static BdFinding *
blame_reads(BdCase *c, BdFindingCode code, double cost_ns, BdSubject subject)
{
	BdFinding *finding = bd_add_finding(c, code, bd_severity(c, cost_ns, BD_READS), cost_ns);

	finding->subject = subject;
	finding->queryid = reading_query(c);
	c->mapping_explained = true;
	return finding;
}

static const char *const scan_advice =
	"Give the scanning query an index, or run fewer such scans at once. "
	"Do that before raising shared_buffers, which seldom speeds up scans.";

static char *
scanned_tables(const BdSubject *table, double share)
{
	if (table->label == NULL)
		return "";
	return psprintf(", %s %s%s%s", share >= CHIEF_SHARE ? "chiefly of" : "among others of",
					table->label, table->parent ? ", a partition of " : "",
					table->parent ? table->parent : "");
}

/* "leader" is the table that most of the "scan_reads" came from. */
static BdFinding *
report_scans(BdCase *c, const Reads *reads, double scan_reads, BdLeaderKind leader, const char *how)
{
	BdSubject table = bd_subject(&c->figures, leader);
	double cost = reads->mapping_ns + reads->read_ns * Min(bd_ratio(scan_reads, reads->all), 1);
	BdFinding *finding = blame_reads(c, BD_SEQUENTIAL_SCANS, cost, table);

	/* That leader is weighed in accesses, and the others in reads. */
	double total = leader == BD_TOP_SCANNED_INDEX ? c->counters[BD_LONG_SCAN_BUFFERS] : scan_reads;

	finding->evidence = psprintf("%.0f%% of %s page reads came from sequential scans%s%s.%s",
								 bd_percent(scan_reads, reads->all), bd_number(reads->all),
								 scanned_tables(&table, bd_leader_share(c, leader, total)), how,
								 mapping_evidence(c));
	finding->advice = scan_advice;
	return finding;
}

static void
report_cold_table(BdCase *c, const Reads *reads, BdSubject table, double blocks)
{
	double cost = reads->read_ns * bd_ratio(reads->ring, reads->all);
	BdFinding *finding = blame_reads(c, BD_RING_READS_FINDING, cost, table);

	finding->evidence = psprintf(
		"Scans read %s pages through a small ring of buffers, at an estimated cost of %s. "
		"%s (%s) would fit in the pool (%s), but a scan does not cache a table of over a quarter of it.",
		bd_number(reads->ring), bd_cost(c, cost), table.label, bd_size(blocks * BLCKSZ),
		bd_size((double) NBuffers * BLCKSZ));
	finding->advice = psprintf(
		"Load it once with pg_prewarm%s, and let autoprewarm keep it across restarts. "
		"Or give the query an index.",
		table.name ? psprintf("(%s)", quote_literal_cstr(table.name)) : " in its own database");
}

/* A job that passes over a table a few times, and holds nobody up, has to read what it reads. */
static void
excuse_few_passes(const BdCase *c, BdFinding *finding, double table_reads, double blocks)
{
	if (!is_storm(c) && table_reads < ROUTINE_PASSES * blocks)
		finding->severity = BD_INFO;
}

/* Tables of up to a quarter of the pool are scanned without a ring. */
static void
judge_small_tables(BdCase *c, const Reads *reads)
{
	BdFinding *finding =
		report_scans(c, reads, c->counters[BD_TABLE_SCAN_READS], BD_TOP_SCANNED_TABLE, "");

	excuse_few_passes(c, finding, (double) c->figures.leaders[BD_TOP_SCANNED_TABLE].weight,
					  bd_catalog_blocks(&finding->subject));
}

/* Most reads go through rings: scans, or a one-off such as VACUUM or a dump. */
static void
judge_rings(BdCase *c, const Reads *reads)
{
	BdSubject table = bd_subject(&c->figures, BD_TOP_RING_RELATION);
	double share = bd_leader_share(c, BD_TOP_RING_RELATION, reads->ring);
	double blocks = 0;
	bool repeated;
	bool fits;

	if (table.label != NULL)
		blocks = (double) bd_storage_blocks(&table.storage, (uint64) reads->ring);

	/* One pass over many tables repeats nothing, and tables that each fit need not fit together. */
	repeated = blocks > 0 && share * reads->ring >= REPEATED_PASSES * blocks;
	fits = blocks <= FITTING_SHARE * NBuffers * (share >= CHIEF_SHARE ? 1 : share);

	if (is_storm(c) || (repeated && !fits))
	{
		Reads charged = *reads;
		BdFinding *finding;

		/* Prewarming would spare the reads, so their time goes to that finding. */
		if (repeated && fits)
			charged.read_ns = 0;
		finding = report_scans(
			c, &charged, reads->ring, table.label ? BD_TOP_RING_RELATION : BD_TOP_SCANNED_TABLE,
			repeated ? psprintf(" (%s, against a pool of %s)", bd_size(blocks * BLCKSZ),
								bd_size((double) NBuffers * BLCKSZ))
					 : "");
		excuse_few_passes(c, finding, share * reads->ring, blocks);
	}
	if (repeated && fits)
		report_cold_table(c, reads, table, blocks);
}

static double
buffers_per_row(const BdStatement *statement)
{
	return statement->buffers / Max(statement->rows, statement->calls);
}

/* The most wasteful of the suspects with that many buffers a call and reads, or 0. */
static uint64
find_waster(const BdCase *c, double min_buffers, double min_reads, BdStatement *worst)
{
	uint64 queryid = 0;

	for (int i = 0; i < lengthof(suspects); i++)
	{
		const BdLeader *query = &c->figures.leaders[suspects[i]];
		BdStatement statement;

		if (query->queryid != queryid && bd_find_statement(query, &statement) &&
			statement.buffers >= min_buffers * statement.calls && statement.reads >= min_reads &&
			(queryid == 0 || buffers_per_row(&statement) > buffers_per_row(worst)))
		{
			queryid = query->queryid;
			*worst = statement;
		}
	}
	return queryid;
}

static char *
statement_evidence(const BdStatement *statement)
{
	return psprintf("In pg_stat_statements the query uses %s buffers a call for %.1f rows.",
					bd_number(statement->buffers / statement->calls),
					statement->rows / statement->calls);
}

static const char *
flood_advice(bool dead)
{
	if (!dead)
		return "Run EXPLAIN (ANALYZE, BUFFERS) on the query, and give it an index that matches its "
			   "filter and order. A larger pool would only hide it.";
	if (RecoveryInProgress())
		return "The entries appear to be dead, and a standby cannot mark them. VACUUM the table on "
			   "the primary, once any old snapshot or replication slot has let go.";
	return "The entries appear to be dead. End the old transaction or replication slot that keeps "
		   "them (see backend_xmin in pg_stat_activity), then VACUUM the table.";
}

/* Whether the pages being loaded may be those of this table, or of this index and its table. */
static bool
is_being_loaded(const BdCase *c, const BdSubject *subject)
{
	const double *n = c->counters;
	BdSubject loaded = bd_subject(&c->figures, BD_TOP_LOAD_RELATION);

	/* Among many alike, such as partitions, the leaders differ.  But nothing else reads enough. */
	if (n[BD_BUFFER_ACCESSES] - n[BD_LONG_SCAN_BUFFERS] <
		Min(n[BD_VICTIMS], n[BD_BUFFER_ACCESSES]) / 4)
		return true;
	return subject->name == NULL || loaded.name == NULL || loaded.table == subject->table;
}

/* Dead entries that stay in the pool cost only CPU time, for which the accesses are the measure. */
static BdFinding *
blame_cached_scans(BdCase *c, double per_row)
{
	const double *n = c->counters;
	double cost = Min(n[BD_RUNNING_NS] * bd_ratio(n[BD_LONG_SCAN_BUFFERS], n[BD_BUFFER_ACCESSES]),
					  n[BD_LONG_SCAN_BUFFERS] * MAX_ACCESS_NS);
	BdSeverity worst = per_row >= CACHED_BUFFERS_PER_ROW ? BD_WARNING : BD_INFO;
	BdSeverity severity = bd_severity(c, cost, BD_LONG_SCANS);

	return bd_add_finding(c, BD_QUERY_FLOODS_POOL, Min(severity, worst), cost);
}

/* Long index scans make much of the traffic.  "churning" is false if the pool holds it all. */
static void
judge_long_scans(BdCase *c, const Reads *reads, bool churning)
{
	const double *n = c->counters;
	BdSubject index = bd_subject(&c->figures, BD_TOP_SCANNED_INDEX);
	double buffers = n[BD_LONG_SCAN_BUFFERS] / n[BD_LONG_SCANS];
	double entries = n[BD_LONG_SCAN_ENTRIES] / n[BD_LONG_SCANS];
	double rows = n[BD_LONG_SCAN_ROWS] / n[BD_LONG_SCANS];
	bool costly = churning && is_being_loaded(c, &index);
	BdStatement statement;
	uint64 queryid;
	double per_row;
	double runs;
	bool dead;
	BdFinding *finding;

	/* A standby's statistics do not say which relations are tables. */
	if (index.name != NULL && index.relkind != RELKIND_INDEX)
	{
		if (costly)
			report_scans(c, reads, Min(n[BD_LONG_SCAN_BUFFERS], reads->all), BD_TOP_SCANNED_INDEX,
						 "");
		return;
	}

	/* An index-only scan fetches no rows either, but needs only its descent and its leaves. */
	dead =
		buffers - DESCENT_PAGES - entries / ENTRIES_PER_LEAF >= DEAD_BUFFERS_PER_ROW * (rows + 1);
	queryid = find_waster(c, buffers / 2, 0, &statement);
	if (queryid != 0)
		per_row = Max(statement.buffers, entries * statement.calls) /
				  Max(statement.rows, statement.calls);
	else if (dead)
		per_row = Max(buffers, entries);
	else
		per_row = buffers; /* live entries on few pages are more likely a range that is returned */

	/* Each worker of a parallel query counts a scan, so a one-off report can pass for several. */
	runs =
		queryid != 0 ? statement.calls : n[BD_LONG_SCANS] / (max_parallel_workers_per_gather + 1);
	if (!dead && !is_storm(c) && runs < REPEATED_PASSES)
		return;
	if (dead ? per_row < DEAD_BUFFERS_PER_ROW : !costly || per_row < LONG_SCAN_PER_ROW)
		return;

	if (costly)
		finding = blame_reads(c, BD_QUERY_FLOODS_POOL, reads->mapping_ns + reads->read_ns, index);
	else
		finding = blame_cached_scans(c, per_row);
	finding->subject = index;
	finding->queryid = queryid != 0 ? queryid : reading_query(c);
	finding->evidence = psprintf(
		"%s scans%s, visited on average %s index entries and about %s buffers to fetch "
		"%s live row%s: %.0f%% of all buffer accesses. %s pages were read.%s%s%s",
		bd_number(n[BD_LONG_SCANS]),
		scanned_tables(&index, bd_leader_share(c, BD_TOP_SCANNED_INDEX, n[BD_LONG_SCAN_BUFFERS])),
		bd_number(entries), bd_number(buffers), bd_number(rows), rint(rows) == 1 ? "" : "s",
		bd_percent(n[BD_LONG_SCAN_BUFFERS], n[BD_BUFFER_ACCESSES]), bd_number(reads->all),
		queryid != 0 ? " " : "", queryid != 0 ? statement_evidence(&statement) : "",
		mapping_evidence(c));
	finding->advice = flood_advice(dead);
}

/* A query that makes many short scans, as in a bad join.  Only pg_stat_statements shows it. */
static void
judge_statements(BdCase *c, const Reads *reads)
{
	BdStatement statement;
	uint64 queryid = find_waster(c, ANY_QUERY_PER_ROW, reads->all / 3, &statement);
	BdFinding *finding;

	if (queryid == 0 || buffers_per_row(&statement) < ANY_QUERY_PER_ROW)
		return;

	/* An index build or a one-off report has to read what it reads. */
	if (!is_storm(c) && (statement.calls < REPEATED_PASSES || reads->ring >= reads->all / 2))
		return;
	finding = blame_reads(c, BD_QUERY_FLOODS_POOL, reads->mapping_ns + reads->read_ns,
						  bd_subject(&c->figures, BD_TOP_LOAD_RELATION));
	finding->queryid = queryid;
	finding->evidence = psprintf("%s %s pages were read.%s", statement_evidence(&statement),
								 bd_number(reads->all), mapping_evidence(c));
	finding->advice = flood_advice(false);
}

/*
 * Time waiting for a device.  Reads from the kernel's cache are harmless churn, and look slow only
 * because their processes queue for a core.
 */
static double
device_read_ns(const BdCase *c, const Reads *reads)
{
	double waited = c->counters[BD_READ_WAIT_NS];
	double unqueued = waited * (1 - bd_ratio(c->queued_ns, c->demand_ns));

	return unqueued >= DEVICE_READ_NS * reads->all ? waited : 0;
}

/* The size of the most loaded relation, if it was loaded so often that most loads were repeats. */
static double
reloaded_blocks(const BdCase *c, const BdSubject *relation)
{
	uint64 loads = c->figures.leaders[BD_TOP_LOAD_RELATION].weight;
	double blocks = relation->label ? (double) bd_storage_blocks(&relation->storage, loads) : 0;

	return (double) loads >= REPEATED_PASSES * blocks ? blocks : 0;
}

static const char *
pool_advice(void)
{
	double bytes;
	double reads_left;

	if (!bd_find_pool_size(&bytes, &reads_left))
		return "Raise shared_buffers. buffer_diag.cache_advice says by how much, once it has seen enough.";
	return psprintf(
		"Raise shared_buffers to %s, which would spare an estimated %.0f%% of these reads.%s",
		bd_size(bytes), 100 * (1 - reads_left),
		reads_left > 0.25 ? " More may help further: see buffer_diag.cache_advice." : "");
}

static void
judge_pool_size(BdCase *c, const Reads *reads)
{
	const double *n = c->counters;
	double device_ns = device_read_ns(c, reads);
	double cost = reads->mapping_ns + device_ns;
	char *pool = bd_size((double) NBuffers * BLCKSZ);
	BdSubject relation = bd_subject(&c->figures, BD_TOP_LOAD_RELATION);
	const char *repeats;
	const char *advice;
	BdFinding *finding;

	if (n[BD_RELOADS] > n[BD_SEEN_LOADS] / 4)
	{
		repeats = psprintf("about %.0f%% of them had been evicted before",
						   bd_percent(n[BD_RELOADS], n[BD_SEEN_LOADS]));
		advice = pool_advice();
	}
	else
	{
		/* Evictions are remembered for 8 pools' worth, so far larger data shows few reloads. */
		double blocks = reloaded_blocks(c, &relation);

		/* Pages that are read once, as in a warm-up or a bulk load, would be read in any pool. */
		if (blocks <= NBuffers)
			return;
		repeats = psprintf("%s was loaded %.0f times over", relation.label,
						   (double) c->figures.leaders[BD_TOP_LOAD_RELATION].weight / blocks);
		advice = psprintf("Raise shared_buffers toward %s, the size of that relation, or read less "
						  "of it. A small increase would spare few of these reads.",
						  bd_size(blocks * BLCKSZ));
	}

	finding = blame_reads(c, BD_POOL_TOO_SMALL, cost, relation);
	finding->severity = bd_wait_severity(c, cost, BD_VICTIMS);
	finding->queryid = 0;
	finding->evidence = psprintf(
		"%s pages were loaded into a pool of %s, and %s.%s%s", bd_number(n[BD_ALLOCATIONS]), pool,
		repeats, mapping_evidence(c),
		device_ns > 0 ? psprintf(" They waited %s for reads.", bd_cost(c, device_ns)) : "");
	finding->advice =
		psprintf("%s%s", finding->severity == BD_INFO ? "This costs little so far. " : "", advice);
}

/*
 * Scans that are still running have reported no reads, and their rings allocate next to nothing.
 * A slow device also makes long waits for few reads, but so few reads make no mapping storm.
 */
static void
judge_running_scans(BdCase *c, const Reads *reads)
{
	double waited = c->counters[BD_READ_WAIT_NS];
	double known = Max(reads->all, c->counters[BD_ALLOCATIONS]);
	BdSubject table = bd_subject(&c->figures, BD_TOP_MAPPING_RELATION);
	BdFinding *finding;

	if (!is_storm(c) || bd_wait_severity(c, waited, BD_READ_WAIT_NS) == BD_INFO ||
		waited < UNREPORTED_READ_NS * known)
		return;
	finding = blame_reads(c, BD_SEQUENTIAL_SCANS, reads->mapping_ns + waited, table);
	finding->evidence = psprintf(
		"Sessions waited %s for reads, but only %s are counted so far. That points to sequential "
		"scans that are still running%s.%s",
		bd_cost(c, waited), bd_number(known),
		scanned_tables(&table, bd_leader_share(c, BD_TOP_MAPPING_RELATION, reads->mapping_ns)),
		mapping_evidence(c));
	finding->advice = scan_advice;
}

void
bd_judge_reads(BdCase *c)
{
	const double *n = c->counters;
	Reads reads = {.all = Max(n[BD_READS], n[BD_RING_READS]),
				   .ring = n[BD_RING_READS],
				   .mapping_ns = n[BD_MAPPING_WAIT_NS]};
	bool churning = is_heavy(c, n[BD_VICTIMS], BD_VICTIMS);

	/* The server counts a statement's reads only when its transaction ends. */
	if (reads.all == 0)
		reads.all = n[BD_VICTIMS];
	reads.read_ns = Max(n[BD_READ_WAIT_NS], MIN_READ_NS * reads.all);

	if (reads.ring >= reads.all / 2 && is_heavy(c, reads.ring, BD_RING_READS))
		judge_rings(c, &reads);
	else if (churning && n[BD_TABLE_SCAN_READS] >= reads.all / 2)
		judge_small_tables(c, &reads);

	/* VACUUM reads whole indexes, through a ring, and that is no scan's doing. */
	if (!c->mapping_explained &&
		n[BD_LONG_SCAN_BUFFERS] - reads.ring >= n[BD_BUFFER_ACCESSES] / 3 &&
		n[BD_LONG_SCANS] >= REPEATED_PASSES &&
		c->figures.leaders[BD_TOP_SCANNED_INDEX].weight > 0 &&
		is_heavy(c, n[BD_LONG_SCAN_BUFFERS], BD_LONG_SCANS))
		judge_long_scans(c, &reads, churning);
	if (!c->mapping_explained && churning)
		judge_statements(c, &reads);
	if (!c->mapping_explained && churning)
		judge_pool_size(c, &reads);
	if (!c->mapping_explained)
		judge_running_scans(c, &reads);
}
