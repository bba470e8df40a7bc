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

static bool
in_statement(BackendState state)
{
	return state == STATE_RUNNING || state == STATE_FASTPATH;
}

/* During login the entry still describes an earlier session; between statements, the last one. */
BdQuery
bd_my_query(void)
{
	BdQuery query = {0};

	if (MyBEEntry != NULL && MyBEEntry->st_procpid == MyProcPid &&
		in_statement(MyBEEntry->st_state))
	{
		query.queryid = (uint64) MyBEEntry->st_query_id;
		query.database = MyBEEntry->st_databaseid;
		query.role = MyBEEntry->st_userid;
	}
	return query;
}

/* A process's entry, or NULL. */
static pg_attribute_hot const volatile PgBackendStatus *
status_entry(int number)
{
	int mine = status_index(bd_proc_number(MyProc));
	int theirs = status_index(number);
	const volatile PgBackendStatus *entry;

	if (MyBEEntry == NULL || mine < 0 || theirs < 0)
		return NULL;
	entry = MyBEEntry - mine + theirs;
	return entry->st_procpid == bd_proc(number)->pid ? entry : NULL;
}

Oid
bd_proc_vacuum_target(int number)
{
	const volatile PgBackendStatus *entry = status_entry(number);

	if (entry == NULL || entry->st_progress_command != PROGRESS_COMMAND_VACUUM)
		return InvalidOid;
	return entry->st_progress_command_target;
}

pg_attribute_hot bool
bd_proc_query(int number, BdQuery *query)
{
	const volatile PgBackendStatus *entry = status_entry(number);

	memset(query, 0, sizeof(*query));
	if (entry == NULL)
		return false;

	/* Each field is one aligned word, and only the query id changes during a session. */
	query->queryid = (uint64) entry->st_query_id;
	query->database = entry->st_databaseid;
	query->role = entry->st_userid;
	return in_statement(entry->st_state);
}
