/*
 * database.c
 *		DROP DATABASE, and the timing that it shares with its replay.
 */
#include "postgres.h"

#include "commands/dbcommands.h"

#include "drops/database.h"
#include "drops/probes.h"
#include "drops/stopwatch.h"
#include "drops/store.h"

/* The statement's database, until it ends.  DROP DATABASE IF EXISTS may find none. */
static Oid doomed;
static NameData doomed_name;

void
bd_database_removal_start(void)
{
	bd_removal_start(BD_REMOVAL_DATABASE, bd_probes_install());
}

void
bd_database_removal_stop(BdDrop *drop, Oid database)
{
	BdFileCounts counts = bd_removal_counts();

	bd_drop_init(drop, BD_OP_DROP_DATABASE);
	bd_removal_stop(drop);
	drop->database = database;
	bd_drop_scanned(drop, BD_REASON_WHOLE_DATABASE, 1);
	if (counts.unlinked > 0)
		drop->figures[BD_FIGURE_FILES] = counts.unlinked;
}

void
bd_database_begin(Oid database)
{
	const char *name = get_database_name(database);

	doomed = database;
	strlcpy(NameStr(doomed_name), name != NULL ? name : "", NAMEDATALEN);
	bd_database_removal_start();
}

void
bd_database_end(BdStatementTime time)
{
	BdDrop drop;

	if (!bd_removal_running())
		return;
	bd_database_removal_stop(&drop, doomed);
	drop.in_statement = true;
	drop.figures[BD_FIGURE_STATEMENT_NS] = Max(time.ns, drop.figures[BD_FIGURE_TOTAL_NS]);
	drop.figures[BD_FIGURE_SYNC_NS] = time.sync_ns;
	bd_name_list_add(&drop.names, drop.names.end, "", NameStr(doomed_name));
	bd_drop_publish(&drop);
}
