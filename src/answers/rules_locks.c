/*
 * rules_locks.c
 *		Lock waits that reads do not explain: a hot page, a hot relation, or too few cores.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "common/relpath.h"

#include "answers/findings.h"

/* Shares of a lock's wait time. */
#define HOT_PAGE_SHARE 0.25
#define PAGE_OF_RELATION (2.0 / 3)
#define HOT_RELATION_SHARE (1.0 / 3)
#define ONE_OF_FEW_SHARE 0.25

/* The share of the demand that must queue when there are 1.5 sessions per core. */
#define SATURATED_SHARE (1.0 / 3)

typedef struct Lock
{
	const char *event;
	BdCounter wait_ns;
	BdLeaderKind page;
	BdLeaderKind relation;
	BdLeaderKind query;
} Lock;

static const Lock mapping = {"BufferMapping", BD_MAPPING_WAIT_NS, BD_TOP_MAPPING_PAGE,
							 BD_TOP_MAPPING_RELATION, BD_TOP_MAPPING_QUERY};
static const Lock content = {"BufferContent", BD_CONTENT_WAIT_NS, BD_TOP_CONTENT_PAGE,
							 BD_TOP_CONTENT_RELATION, BD_TOP_CONTENT_QUERY};

static bool
is_saturated(const BdCase *c)
{
	return c->queued_ns >= Max(SATURATED_SHARE * c->demand_ns, 1e9);
}

static bool
is_costly(const BdCase *c, const Lock *lock)
{
	return bd_wait_severity(c, c->counters[lock->wait_ns], lock->wait_ns) > BD_INFO;
}

static const char *
advice_for(const Lock *lock, const BdSubject *subject, bool one_page)
{
	if (subject->label == NULL)
		return "Look at the query, and at buffer_diag.partition_waits. buffer_diag.status.hint says "
			   "how to have the pages named.";
	if (lock == &mapping)
		return "Every lookup of a page takes its partition's lock, so sessions that need the same "
			   "pages queue behind any holder. Look them up less often, or from fewer sessions.";
	if (subject->relkind == RELKIND_SEQUENCE)
		return "Let each session take many values at once: ALTER SEQUENCE ... CACHE 100.";
	if (subject->relkind == RELKIND_INDEX)
		return "Sessions meet on the same index pages, as they do on the rightmost leaf under an "
			   "ascending key. Spread the keys (hash partitions, or a sequence CACHE of some "
			   "thousands), or insert from fewer sessions.";
	if (subject->relkind != 0 && one_page)
		return "Sessions update or lock the same rows, as foreign key checks do with a shared "
			   "parent row. Spread the work over more rows and pages, or use fewer sessions.";
	return "Sessions change the same few pages at a time. If they update one row, such as a "
		   "counter, split it into several. Otherwise spread the rows with partitions or a lower "
		   "fillfactor, or use fewer sessions.";
}

static void
report_hot(BdCase *c, const Lock *lock, BdFindingCode code, BdSubject subject, const char *where)
{
	double waited = c->counters[lock->wait_ns];
	BdFinding *finding =
		bd_add_finding(c, code, bd_wait_severity(c, waited, lock->wait_ns), waited);

	finding->subject = subject;
	finding->queryid = c->figures.leaders[lock->query].queryid;
	finding->evidence =
		psprintf("Sessions waited %s for %s, %s.", bd_cost(c, waited), lock->event, where);
	finding->advice = advice_for(lock, &subject, code == BD_HOT_PAGE);
}

/* The share of each interval's top relation, whichever it was.  Equals take turns at the top. */
static double
rotating_share(const BdCase *c, const Lock *lock)
{
	double weight = 0;

	for (int i = 0; i < c->window->count; i++)
		weight += (double) c->window->intervals[i].figures.leaders[lock->relation].weight;
	return bd_ratio(weight, c->counters[lock->wait_ns]);
}

/* Returns whether a finding now explains the lock's waits. */
static bool
judge_lock(BdCase *c, const Lock *lock, bool spread_is_hot)
{
	double waited = c->counters[lock->wait_ns];
	double page_share = bd_leader_share(c, lock->page, waited);
	double relation_share = bd_leader_share(c, lock->relation, waited);

	/* Set against the top relation too, since not every wait is traced to a page. */
	if (page_share >= Max(HOT_PAGE_SHARE, PAGE_OF_RELATION * relation_share))
	{
		const BdPage *page = &c->figures.leaders[lock->page].page;
		BdSubject subject = bd_subject(&c->figures, lock->page);
		bool other_fork = page->fork > MAIN_FORKNUM && page->fork <= MAX_FORKNUM;

		report_hot(c, lock, BD_HOT_PAGE, subject,
				   psprintf("%.0f%% of it on block %u of %s%s", 100 * page_share, page->block,
							subject.label,
							other_fork ? psprintf(" (%s fork)", forkNames[page->fork]) : ""));
	}
	else if (relation_share >= HOT_RELATION_SHARE && spread_is_hot)
	{
		BdSubject subject = bd_subject(&c->figures, lock->relation);

		report_hot(
			c, lock, BD_HOT_RELATION, subject,
			psprintf("%.0f%% of it on %s, over many pages", 100 * relation_share, subject.label));
	}
	else if (lock == &content && rotating_share(c, lock) >= ONE_OF_FEW_SHARE)
	{
		BdSubject subject = bd_subject(&c->figures, lock->relation);

		report_hot(c, lock, BD_HOT_RELATION, subject,
				   psprintf("on several relations, among them %s", subject.label));
	}
	else if (is_saturated(c) && (relation_share > 0 || !spread_is_hot))
		return false;
	else
		report_hot(c, lock, BD_HOT_RELATION, (BdSubject){0},
				   relation_share > 0 ? "on many relations" : "on pages that are not known");
	return true;
}

/* A holder that has lost its core makes everybody behind it wait for the scheduler. */
static void
judge_cores(BdCase *c)
{
	const double *n = c->counters;
	double queued_share = bd_ratio(c->queued_ns, c->demand_ns);
	const Lock *lock = n[BD_MAPPING_WAIT_NS] >= n[BD_CONTENT_WAIT_NS] ? &mapping : &content;
	bool unexplained = (is_costly(c, &mapping) && !c->mapping_explained) ||
					   (is_costly(c, &content) && !c->content_explained);
	double cost = n[lock->wait_ns] * (unexplained ? 1 : queued_share);
	BdSeverity severity = bd_wait_severity(c, cost, lock->wait_ns);
	BdFinding *finding;

	finding = bd_add_finding(c, BD_CPU_SATURATED,
							 unexplained ? severity : Min(severity, BD_WARNING), cost);
	finding->evidence =
		psprintf("About %.0f sessions at a time were competing for %g cores.%s",
				 c->cores / Max(1 - queued_share, 1e-6), c->cores,
				 severity == BD_INFO
					 ? ""
					 : psprintf(" They waited %s for %s, whose holders had to queue for a core.",
								bd_cost(c, n[lock->wait_ns]), lock->event));
	finding->advice =
		psprintf("%sRun fewer statements at once, with a pooler: beyond one a core, they queue.",
				 severity == BD_INFO ? "Buffer locks are not the bottleneck. "
				 : unexplained		 ? "A larger pool would not help. "
									 : "This makes the other findings worse. ");
}

void
bd_judge_locks(BdCase *c)
{
	/* Mapping waits spread over a relation's pages say only that it is the one in use. */
	if (!c->mapping_explained && is_costly(c, &mapping))
		c->mapping_explained = judge_lock(c, &mapping, !is_saturated(c));
	if (is_costly(c, &content))
		c->content_explained = judge_lock(c, &content, true);
	if (is_saturated(c))
		judge_cores(c);
}
