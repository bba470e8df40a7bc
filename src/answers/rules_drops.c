/*
 * rules_drops.c
 *		Where the time of DROP, TRUNCATE and their replay went.
 *
 * Only the scan is the pool's fault.  A part is named when it is a third or more of the whole, the
 * statements included, so that a small scan beside a long fsync does not send anyone to
 *shared_buffers.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "answers/findings.h"
#include "core/process.h"

#define MAIN_PART (1.0 / 3)

/* Less is not worth a line. */
#define MIN_COST_NS 50e6

/* For removals that were timed only as a whole.  Buffer headers are read in order, 64 bytes each.
 */
#define SCAN_NS_PER_BUFFER 3

/* Shares of the time in which replay was dropping at all. */
#define REPLAY_WARNING 0.1
#define REPLAY_CRITICAL 0.5
#define MIN_REPLAY_CRITICAL_NS 5e9

/* Where TRUNCATE cannot be seen, the share of session time and the span that fsyncs must fill. */
#define UNSEEN_SYNC_SHARE 0.2
#define UNSEEN_SYNC_NS 3e9

static double
whole_ns(const BdCase *c)
{
	return c->counters[BD_DROP_STATEMENT_NS] + c->counters[BD_DROP_TOTAL_NS];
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

static void
judge_primary(BdCase *c)
{
	const double *n = c->counters;
	double unsplit = Max(n[BD_DROP_TOTAL_NS] - n[BD_DROP_SCAN_NS] - n[BD_DROP_FILE_NS] -
							 n[BD_DROP_CHECKPOINT_NS],
						 0);
	double unsplit_drops = n[BD_DROPS] * bd_ratio(unsplit, n[BD_DROP_TOTAL_NS]);
	double guessed_scan = Min(unsplit, unsplit_drops * NBuffers * SCAN_NS_PER_BUFFER);
	double scan = n[BD_DROP_SCAN_NS] + guessed_scan;
	double sync = Min(n[BD_SYNC_WAIT_NS], n[BD_DROP_STATEMENT_NS]);

	/* When the estimate explains most of the unsplit time, the rest is its error, not file work. */
	double files = n[BD_DROP_FILE_NS] + (guessed_scan < unsplit / 3 ? unsplit - guessed_scan : 0);
	BdFinding *finding;

	finding = blame_part(c, BD_DROP_SCANS, scan,
						 psprintf("scanning all %s of the pool for their pages, %s a time%s",
								  bd_size((double) NBuffers * BLCKSZ),
								  bd_duration(bd_ratio(scan, n[BD_DROPS])),
								  guessed_scan > scan / 10 ? " (an estimate)" : ""));
	if (finding != NULL)
		finding->advice =
			"Batch them: one transaction scans the pool once, however many relations it "
			"drops or truncates. Empty small tables with DELETE, and use temporary "
			"tables for scratch data.";

	finding = blame_part(c, BD_DROP_FILE_WORK, sync + files,
						 psprintf("files: %s to fsync new ones and %s to remove old ones",
								  bd_duration(sync), bd_duration(files)));
	if (finding != NULL)
		finding->advice = "This part does not depend on shared_buffers. Empty small tables with "
						  "DELETE, which makes no files. On a test server, turn fsync off.";

	finding = blame_part(c, BD_DROP_CHECKPOINT, n[BD_DROP_CHECKPOINT_NS],
						 "the checkpoint that DROP DATABASE forces");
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
	double scan = n[BD_REPLAY_SCAN_NS];
	double share = bd_ratio(scan, c->busy_ns[BD_REPLAY_SCAN_NS]);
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
		"Replay scanned all %s of the pool for %s of %s drops and truncations. That took %s, "
		"%.0f%% of the time while they were arriving.",
		bd_size((double) NBuffers * BLCKSZ), bd_number(n[BD_REPLAY_FULL_SCANS]),
		bd_number(n[BD_REPLAY_DROPS]), bd_duration(scan), 100 * Min(share, 1));
	finding->advice =
		"Replay must scan when it never learned a relation's size, as with a table that "
		"stayed empty, or when the relation is large: see buffer_diag.drops.reason. "
		"Batch the drops on the primary, or use temporary tables, which are not replayed.";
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
