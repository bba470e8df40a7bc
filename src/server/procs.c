/*
 * procs.c
 *		Reads query ids from the array behind pg_stat_activity.
 *
 * The server's own accessors copy the whole array, query texts included, which is too slow to do
 * at every sample.  The array is private, but our own entry and its index give its address.
 */
#include "postgres.h"

#include "utils/backend_status.h"

#include "server/compat.h"
#include "server/procs.h"

/* A process's index in the status array, or -1. */
static int
status_index(int number)
{
#if PG_VERSION_NUM >= 170000
	return number;
#else
	/* Auxiliary processes have no backend id, and no query either. */
	int index = bd_proc(number)->backendId - 1;

	return index >= 0 && index < MaxBackends ? index : -1;
#endif
}

BdQuery
bd_my_query(void)
{
	BdQuery query = {0};

	if (MyBEEntry != NULL)
	{
		query.queryid = (uint64) MyBEEntry->st_query_id;
		query.database = MyBEEntry->st_databaseid;
		query.role = MyBEEntry->st_userid;
	}
	return query;
}

bool
bd_proc_query(int number, BdQuery *query)
{
	int mine = status_index(bd_proc_number(MyProc));
	int theirs = status_index(number);
	const volatile PgBackendStatus *entry;
	BackendState state;

	memset(query, 0, sizeof(*query));
	if (MyBEEntry == NULL || mine < 0 || theirs < 0)
		return false;
	entry = MyBEEntry - mine + theirs;
	if (entry->st_procpid != bd_proc(number)->pid)
		return false;

	/* Each field is one aligned word, and only the query id changes during a session. */
	query->queryid = (uint64) entry->st_query_id;
	query->database = entry->st_databaseid;
	query->role = entry->st_userid;
	state = entry->st_state;
	return state == STATE_RUNNING || state == STATE_FASTPATH;
}
