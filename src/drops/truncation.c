/*
 * truncation.c
 *		TRUNCATE, and the other truncations that cut a file in place.
 *
 * TRUNCATE gives a table new files, and the old ones go at commit.  But if the files are new in
 * this subtransaction, it cuts them on the spot, as VACUUM and ON COMMIT DELETE ROWS do.  That
 * scans the pool once for the table, and once for each index and TOAST relation.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "drops/catalog.h"
#include "drops/on_commit.h"
#include "drops/probes.h"
#include "drops/stopwatch.h"
#include "drops/store.h"
#include "drops/truncation.h"
#include "server/storage.h"

/* A table of the running TRUNCATE. */
typedef struct Target
{
	Oid relid;
	Oid old_relfilenode;
} Target;

static List *targets; /* in TopTransactionContext */

/* What is being timed at commit is ON COMMIT DELETE ROWS, and not VACUUM. */
static bool emptying;

void
bd_truncate_begin(void)
{
	targets = NIL;
	bd_truncations_start();
}

void
bd_truncate_add(Oid relid)
{
	FormData_pg_class relation;
	MemoryContext context;
	Target *target;

	/* The table is not locked yet.  If its file changes meanwhile, it is not new in any case. */
	if (!bd_find_relation(relid, &relation) || !RELKIND_HAS_STORAGE(relation.relkind))
		return;
	context = MemoryContextSwitchTo(TopTransactionContext);
	target = palloc(sizeof(Target));
	*target = (Target){relid, relation.relfilenode};
	targets = lappend(targets, target);
	MemoryContextSwitchTo(context);
}

static int
compare_targets(const ListCell *a, const ListCell *b)
{
	Oid left = ((const Target *) lfirst(a))->relid;
	Oid right = ((const Target *) lfirst(b))->relid;

	return (left > right) - (left < right);
}

/* One for the table, each index, its TOAST table and the index of that. */
static int
count_files(Relation table)
{
	List *indexes = RelationGetIndexList(table);
	int files = 1 + list_length(indexes) + (OidIsValid(table->rd_rel->reltoastrelid) ? 2 : 0);

	list_free(indexes);
	return files;
}

/* Adds a table to the event if it was cut in place.  Else notes it, and returns true. */
static bool
settle_target(const Target *target, BdDrop *in_place, uint64 *scans)
{
	/* The name may have led to another table before it was locked, and this one may be gone. */
	Relation table = RelationIdGetRelation(target->relid);
	BdNamedSubject named;
	bool deferred = false;

	if (table == NULL)
		return false;
	if (bd_storage_is_new(table))
	{
		int files = count_files(table);

		bd_name_relation(table->rd_rel, &named);
		deferred = table->rd_rel->relfilenode != target->old_relfilenode;
		if (deferred)
		{
			bd_ledger_note_removal(BD_OP_TRUNCATE, &named.subject, files);
			bd_ledger_note_creation(&named.subject, files);
		}
		else
		{
			bd_add_known(&in_place->figures[BD_FIGURE_FILES], files);
			*scans += named.subject.temporary ? 0 : files;
			if (named.subject.name != NULL)
				bd_name_list_add(&in_place->names, (BdNamePosition){0}, named.subject.schema,
								 named.subject.name);
		}
	}
	RelationClose(table);
	return deferred;
}

static void
set_scans(BdDrop *drop, uint64 scans)
{
	if (scans > 0)
		bd_drop_scanned(drop, BD_REASON_NOT_IN_RECOVERY, scans);
	else
		bd_drop_local(drop);
}

void
bd_truncate_end(BdStatementTime time, bool restarts_sequences)
{
	uint64 seen = bd_truncations_stop();
	uint64 scans = 0;
	bool deferred = restarts_sequences;
	Oid previous = InvalidOid;
	ListCell *cell;
	BdDrop drop;

	bd_drop_init(&drop, BD_OP_TRUNCATE);
	list_sort(targets, compare_targets);
	foreach(cell, targets)
	{
		const Target *target = lfirst(cell);

		if (target->relid != previous)
			deferred |= settle_target(target, &drop, &scans);
		previous = target->relid;
	}
	list_free_deep(targets);
	targets = NIL;

	if (drop.figures[BD_FIGURE_FILES] != BD_UNKNOWN)
	{
		/* An empty relation that writes no WAL is truncated without any call that we could see. */
		if (seen > 0 && seen >= scans)
			bd_truncations_describe(&drop);
		else
			drop.figures[BD_FIGURE_TOTAL_NS] = time.ns;
		set_scans(&drop, scans);
		drop.in_statement = true;
		drop.figures[BD_FIGURE_STATEMENT_NS] = time.ns;
		drop.figures[BD_FIGURE_SYNC_NS] = time.sync_ns;
		bd_drop_publish(&drop);

		/* The statement's time is counted once. */
		time = (BdStatementTime){0, time.sync_ns == BD_UNKNOWN ? BD_UNKNOWN : 0};
	}
	if (deferred)
		bd_ledger_note_statement(BD_OP_TRUNCATE, restarts_sequences, time.ns, time.sync_ns);
}

void
bd_truncate_fail(void)
{
	targets = NIL;
	(void) bd_truncations_stop();
}

/* Returns false if the stopwatch saw no truncation. */
static bool
describe_timed(BdDrop *drop)
{
	uint64 seen = bd_truncations_stop();

	if (seen == 0)
		return false;
	bd_drop_init(drop, emptying ? BD_OP_TRUNCATE : BD_OP_VACUUM_TRUNCATE);
	bd_truncations_describe(drop);
	drop->figures[BD_FIGURE_FILES] = emptying ? seen : 1;
	set_scans(drop, MyXactFlags & XACT_FLAGS_ACCESSEDTEMPNAMESPACE ? 0 : seen);
	if (emptying)
		bd_on_commit_list(&drop->names);
	return true;
}

static pg_noinline void
report_vacuum(void)
{
	BdDrop drop;

	if (!describe_timed(&drop))
		return;
	(void) bd_try_look_up_names(&drop);
	bd_drop_publish(&drop);
}

void
bd_truncation_before_commit(void)
{
	if (bd_truncations_started())
		report_vacuum();
	if (bd_on_commit_used && (MyXactFlags & XACT_FLAGS_ACCESSEDTEMPNAMESPACE) &&
		bd_probes_install())
	{
		emptying = true;
		bd_truncations_start();
	}
}

static pg_noinline uint64
report_timed(void)
{
	BdDrop drop;

	if (!describe_timed(&drop))
		return 0;
	bd_drop_publish(&drop);
	return drop.figures[BD_FIGURE_TOTAL_NS];
}

uint64
bd_truncation_end_transaction(void)
{
	uint64 ns = bd_truncations_started() ? report_timed() : 0;

	emptying = false;
	return ns;
}
