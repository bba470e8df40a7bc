/*
 * findings.h
 *		Judges a window of the history.  docs/diagnose.md states every rule and threshold.
 *
 * The rules are in C because the sampler, which logs their findings, has no database.  A session
 * gets the same findings with what only catalogs know: names, pg_stat_statements and the pool size
 * that would help.  Each rule must make sense without those.
 */
#ifndef BD_FINDINGS_H
#define BD_FINDINGS_H

#include "answers/lookups.h"
#include "answers/recorder.h"

typedef enum BdFindingCode
{
	BD_QUERY_FLOODS_POOL,
	BD_POOL_TOO_SMALL,
	BD_SEQUENTIAL_SCANS,
	BD_RING_READS_FINDING,
	BD_HOT_PAGE,
	BD_HOT_RELATION,
	BD_CPU_SATURATED,
	BD_BACKEND_WRITES_FINDING,
	BD_LONG_SWEEPS,
	BD_PINS_EXHAUSTED,
	BD_DROP_SCANS,
	BD_DROP_FILE_WORK,
	BD_DROP_CHECKPOINT,
	BD_REPLAY_DROP_SCANS,
	BD_TEMP_TRUNCATION,

	BD_FINDING_CODES
} BdFindingCode;

typedef enum BdSeverity
{
	BD_INFO,
	BD_WARNING,
	BD_CRITICAL
} BdSeverity;

extern const char *const bd_finding_names[BD_FINDING_CODES];

typedef struct BdFinding
{
	BdFindingCode code;
	BdSeverity severity;
	double cost_ns; /* process time lost */
	BdSubject subject;
	uint64 queryid; /* 0 if no query is to blame */
	const char *evidence;
	const char *advice;
} BdFinding;

/* A window's figures, and the findings so far. */
typedef struct BdCase
{
	BdHeadline figures;
	double counters[BD_COUNTERS]; /* as in "figures", but 0 where unknown */
	double busy_ns[BD_COUNTERS];  /* the length of the intervals in which a counter grew */
	double session_ns;			  /* what a cost is a share of */
	double cores;
	double demand_ns; /* time running, and waiting for buffer locks while the cores were full */
	double queued_ns; /* the part of that beyond what the cores could give */
	const BdWindow *window;

	bool mapping_explained; /* a finding has claimed the mapping waits */
	bool content_explained;

	BdFinding findings[2 * BD_FINDING_CODES]; /* a rule may fire for each of the two locks */
	int count;
} BdCase;

/* Applies every rule to a window of one interval or more, and sorts the findings, worst first. */
extern BdCase *bd_judge(const BdWindow *window);

/* The rules, in the order that they run. */
extern void bd_judge_reads(BdCase *c);
extern void bd_judge_locks(BdCase *c);
extern void bd_judge_sweep(BdCase *c);
extern void bd_judge_drops(BdCase *c);

/* No cost below this is worth a warning, whatever its share. */
#define BD_MIN_WARNING_NS 200e6

/* How bad a cost is that arose while "counter" was growing. */
extern BdSeverity bd_severity(const BdCase *c, double cost_ns, BdCounter counter);

/* Likewise for waits, of which any busy server has some. */
extern BdSeverity bd_wait_severity(const BdCase *c, double wait_ns, BdCounter counter);

extern BdFinding *bd_add_finding(BdCase *c, BdFindingCode code, BdSeverity severity,
								 double cost_ns);

/* A leader's part of a total, from 0 to 1. */
extern double bd_leader_share(const BdCase *c, BdLeaderKind kind, double total);

/* For evidence: "41 ms", "36.2 s (19% of session time)", "1,446,328", "256MB". */
extern char *bd_duration(double ns);
extern char *bd_cost(const BdCase *c, double ns);
extern char *bd_number(double number);
extern char *bd_size(double bytes);

static inline double
bd_ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static inline double
bd_percent(double part, double whole)
{
	return 100 * Min(bd_ratio(part, whole), 1);
}

#endif /* BD_FINDINGS_H */
