/*
 * rules_drops.c
 *		Where the time of DROP, TRUNCATE and their replay went.
 *
 * Only the scan is the pool's fault.  A part is named when it is a third or more of the whole, the
 * statements included, so that a short scan beside a long fsync is not blamed on the pool.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "answers/findings.h"
#include "core/process.h"

#define MAIN_PART (1.0 / 3)

/* Less is not worth a line. */
#define MIN_COST_NS 50e6

/* For one file, fsync aside: its catalog rows, and making its successor or an empty index. */
#define MAX_PREPARATION_NS 2e6

/* For removals timed only as a whole: typical costs, and how much slower a scan can be. */
#define SCAN_NS_PER_BUFFER 3
#define REMOVAL_NS_PER_FILE 150e3
#define MAX_SCAN_SLOWDOWN 5

/* Shares of the time in which replay was dropping at all. */
#define REPLAY_WARNING 0.1
#define REPLAY_CRITICAL 0.5
#define MIN_REPLAY_CRITICAL_NS 5e9

/* Where TRUNCATE cannot be seen, the share of session time and the span that fsyncs must fill. */
#define UNSEEN_SYNC_SHARE 0.2
#define UNSEEN_SYNC_NS 3e9

static double
sync_ns(const BdCase *c)
{
	const double *n = c->counters;

	return Max(n[BD_DROP_SYNC_NS], Min(n[BD_SYNC_WAIT_NS], n[BD_DROP_STATEMENT_NS]));
}

/* The statements' work on files.  The rest of their time went to copying rows or to locks. */
static double
preparation_ns(const BdCase *c)
{
	const double *n = c->counters;

	return Min(n[BD_DROP_STATEMENT_NS], sync_ns(c) + n[BD_DROP_FILES] * MAX_PREPARATION_NS);
}

static double
whole_ns(const BdCase *c)
{
	return preparation_ns(c) + c->counters[BD_DROP_WAL_NS] + c->counters[BD_DROP_TOTAL_NS];
}

/* Adds a finding for a part of the drops' time, or returns NULL if that part is not to blame. */
static BdFinding *
blame_part(BdCase *c, BdFindingCode code, double part_ns, const char *what)
{
	BdFinding *finding;

	if (part_ns < MIN_COST_NS || part_ns < MAIN_PART * whole_ns(c))
		return NULL;
	finding = bd_add_finding(c, code, bd_severity(c, part_ns, BD_DROPS), part_ns);
	finding->evidence = psprintf("%s drops and truncations took %s, of which %s went to %s.",
								 bd_number(c->counters[BD_DROPS]), bd_duration(whole_ns(c)),
								 bd_cost(c, part_ns), what);
	return finding;
}

/* Estimates the scans' part of the "unsplit_ns" within the "total_ns" of some removals. */
static double
guess_scan_ns(double unsplit_ns, double total_ns, double full_scans, double files)
{
	double scans = full_scans * NBuffers * SCAN_NS_PER_BUFFER;

	return Min(unsplit_ns * bd_ratio(scans, scans + files * REMOVAL_NS_PER_FILE),
			   MAX_SCAN_SLOWDOWN * scans * bd_ratio(unsplit_ns, total_ns));
}

static void
judge_primary(BdCase *c)
{
	const double *n = c->counters;

	/* Without its parts, DROP DATABASE counts as the checkpoint that it mostly is. */
	double checkpoint = n[BD_DROP_CHECKPOINT_NS] + n[BD_DROP_DATABASE_UNSPLIT_NS];
	double removals = Max(n[BD_DROP_TOTAL_NS] - checkpoint, 0);
	double unsplit = Max(removals - n[BD_DROP_SCAN_NS] - n[BD_DROP_FILE_NS], 0);
	double guessed = guess_scan_ns(unsplit, removals, n[BD_DROP_FULL_SCANS], n[BD_DROP_FILES]);
	double scan = n[BD_DROP_SCAN_NS] + guessed;
	double old_files = n[BD_DROP_FILE_NS] + unsplit - guessed;
	BdFinding *finding;

	finding = blame_part(c, BD_DROP_SCANS, scan,
						 psprintf("scanning all %s of the pool for their pages, %s a scan%s",
								  bd_size((double) NBuffers * BLCKSZ),
								  bd_duration(bd_ratio(scan, n[BD_DROP_FULL_SCANS])),
								  guessed > scan / 10 ? " (an estimate)" : ""));
	if (finding != NULL)
		finding->advice =
			"Batch them: one transaction scans the pool once, however many relations it "
			"drops or truncates. Empty small tables with DELETE, and use temporary "
			"tables for scratch data.";

	finding = blame_part(
		c, BD_DROP_FILE_WORK, preparation_ns(c) + old_files,
		psprintf(
			"files: %s to fsync new ones, %s to make them and change the catalogs, and %s to remove old ones%s",
			bd_duration(sync_ns(c)),
			bd_duration(preparation_ns(c) - Min(sync_ns(c), preparation_ns(c))),
			bd_duration(old_files), unsplit > old_files / 10 ? " (an estimate)" : ""));
	if (finding != NULL)
		finding->advice =
			psprintf("This part does not depend on shared_buffers. Empty small tables "
					 "with DELETE, which makes no files.%s",
					 enableFsync ? " On a test server, turn fsync off." : "");

	finding = blame_part(c, BD_DROP_CHECKPOINT, checkpoint,
						 n[BD_DROP_DATABASE_UNSPLIT_NS] > 0
							 ? "DROP DATABASE, which is mostly the checkpoint that it forces"
							 : "the checkpoint that DROP DATABASE forces");
	if (finding != NULL)
		finding->advice =
			"Each DROP DATABASE writes out the dirty pages of every other database. Drop "
			"databases together at a quiet time, or reuse them, or use schemas.";
}

/* A session that has not loaded the library shows its TRUNCATEs only as waits for fsync. */
static void
judge_unseen_truncations(BdCase *c)
{
	double sync = c->counters[BD_SYNC_WAIT_NS];
	BdFinding *finding;

	if (strcmp(bd_mode(), "sampled") != 0 || whole_ns(c) >= sync ||
		sync < UNSEEN_SYNC_SHARE * c->session_ns || c->busy_ns[BD_SYNC_WAIT_NS] < UNSEEN_SYNC_NS)
		return;
	finding = bd_add_finding(c, BD_DROP_FILE_WORK, bd_severity(c, sync, BD_SYNC_WAIT_NS), sync);
	finding->evidence =
		psprintf("Statements waited %s to fsync new relation files, as TRUNCATE and "
				 "index builds do. TRUNCATE itself is not timed in sampled mode.",
				 bd_cost(c, sync));
	finding->advice =
		"This does not depend on shared_buffers. If small tables are being truncated, "
		"empty them with DELETE. On a test server, turn fsync off.";
}

/* Replay is one process and no session, so its cost is set against the clock. */
static void
judge_replay(BdCase *c)
{
	const double *n = c->counters;
	double guessed = guess_scan_ns(n[BD_REPLAY_UNSPLIT_NS], n[BD_REPLAY_DROP_NS],
								   n[BD_REPLAY_FULL_SCANS], n[BD_REPLAY_DROPS]);
	double scan = n[BD_REPLAY_SCAN_NS] + guessed;
	double share = bd_ratio(scan, c->busy_ns[BD_REPLAY_DROPS]);
	BdSeverity severity = BD_INFO;
	BdFinding *finding;

	if (scan < MIN_COST_NS || scan < MAIN_PART * n[BD_REPLAY_DROP_NS] ||
		n[BD_REPLAY_FULL_SCANS] < n[BD_REPLAY_DROPS] / 20)
		return;
	if (share >= REPLAY_CRITICAL && scan >= MIN_REPLAY_CRITICAL_NS)
		severity = BD_CRITICAL;
	else if (share >= REPLAY_WARNING && scan >= BD_MIN_WARNING_NS)
		severity = BD_WARNING;

	finding = bd_add_finding(c, BD_REPLAY_DROP_SCANS, severity, scan);
	finding->evidence = psprintf(
		"Replay scanned all %s of the pool for %s of %s drops and truncations. That took %s%s, "
		"%.0f%% of the time while they were arriving.",
		bd_size((double) NBuffers * BLCKSZ), bd_number(n[BD_REPLAY_FULL_SCANS]),
		bd_number(n[BD_REPLAY_DROPS]), guessed > scan / 10 ? "an estimated " : "",
		bd_duration(scan), 100 * Min(share, 1));
	finding->advice = psprintf(
		"%s Batch the drops on the primary, or use temporary tables, which are not replayed.",
		n[BD_REPLAY_UNKNOWN_SIZES] >= n[BD_REPLAY_FULL_SCANS] / 2
			? "Replay must scan because the relations' sizes are unknown to it, as with tables that stayed empty."
			: "Replay must scan because too many pages go at once for lookups: see buffer_diag.drops.reason.");
}

static void
judge_temporary(BdCase *c)
{
	double cost = c->counters[BD_TEMP_DROP_NS];
	BdFinding *finding;

	if (cost < MIN_COST_NS)
		return;
	finding = bd_add_finding(c, BD_TEMP_TRUNCATION, bd_severity(c, cost, BD_TEMP_DROPS), cost);
	finding->evidence = psprintf("Dropping or emptying temporary tables, %s times, took %s.",
								 bd_number(c->counters[BD_TEMP_DROPS]), bd_cost(c, cost));
	finding->advice =
		"They are not in the shared pool, so shared_buffers plays no part. ON COMMIT "
		"DELETE ROWS truncates every such table of a session at each commit that used "
		"any: keep fewer of them, or empty them with DELETE.";
}

void
bd_judge_drops(BdCase *c)
{
	judge_primary(c);
	judge_unseen_truncations(c);
	judge_replay(c);
	judge_temporary(c);
}
