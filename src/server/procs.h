/*
 * procs.h
 *		Looks at other processes without taking a lock.
 *
 * A process number is an index into the server's PGPROC array.
 */
#ifndef BD_PROCS_H
#define BD_PROCS_H

#include "miscadmin.h"
#include "storage/proc.h"

#include "server/query.h"

/* How many process numbers there are.  Known from shmem_request_hook on. */
static inline int
bd_proc_count(void)
{
	return MaxBackends + NUM_AUXILIARY_PROCS;
}

static inline volatile PGPROC *
bd_proc(int number)
{
	return &ProcGlobal->allProcs[number];
}

/*
 * A process's pid, or 0 if nobody has that number.  Up to 16, PGPROC.pid outlives its process, and
 * so does the wait event of one that exited from a signal handler.
 */
static inline int
bd_proc_pid(int number)
{
	return bd_proc(number)->procLatch.owner_pid;
}

static inline int
bd_proc_number(const PGPROC *proc)
{
	return (int) (proc - ProcGlobal->allProcs);
}

/* This process's query, or zeros outside a statement.  Safe in a wrapper. */
extern BdQuery bd_my_query(void);

/*
 * Another process's query.  Returns true if it is a session or worker in the middle of a statement.
 * The caller must have an entry in pg_stat_activity.
 */
extern bool bd_proc_query(int number, BdQuery *query);

/* The table that a process is vacuuming, if it says so, else InvalidOid.  Safe in a wrapper. */
extern Oid bd_proc_vacuum_target(int number);

#endif /* BD_PROCS_H */
