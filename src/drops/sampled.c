/*
 * sampled.c
 *		Samples the truncations of processes that do not time their own.
 *
 * A process holds off the end of checkpoints while it logs a truncation, scans the pool and cuts
 * the files.  An unbroken run of samples that see this in one transaction makes one event.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "drops/sampled.h"
#include "drops/store.h"
#include "server/procs.h"
#include "server/storage.h"

/* Has no padding, so it can be compared as bytes. */
typedef struct Sighting
{
	int pid; /* 0 if the process is not truncating */
	TransactionId xid;
	Oid database;
	Oid relid;
	BdDropOperation operation;
	Oid temporary_schema;
} Sighting;

typedef struct Run
{
	Sighting sighting;
	uint64 ns;
} Run;

static Sighting
look_at(int number)
{
	const volatile PGPROC *proc = bd_proc(number);
	Sighting sighting = {0};
	int pid;

	/* The pid is in cache from the look at waits, and rules out most of the array. */
	if (likely(bd_proc_pid(number) == 0 || !bd_proc_truncating(proc)))
		return sighting;
	pid = proc->pid;
	if (bd_drops->self_timed[number] == pid || bd_proc_hidden(number, pid))
		return sighting;

	sighting = (Sighting){pid,
						  proc->xid,
						  proc->databaseId,
						  bd_proc_vacuum_target(number),
						  bd_proc_vacuuming(proc) ? BD_OP_VACUUM_TRUNCATE : BD_OP_TRUNCATE,
						  proc->tempNamespaceId};

	/* If it has finished meanwhile, what we read may be about its next task. */
	pg_read_barrier();
	return bd_proc_truncating(proc) ? sighting : (Sighting){0};
}

static void
publish(const Run *run)
{
	BdDrop drop;

	bd_drop_init(&drop, run->sighting.operation);
	drop.pid = run->sighting.pid;
	drop.database = run->sighting.database;
	drop.relid = run->sighting.relid;
	drop.sampled = true;
	drop.figures[BD_FIGURE_FILES] = 1;
	drop.figures[BD_FIGURE_TOTAL_NS] = run->ns;

	/* From outside, a session's temporary tables cannot be told from its others. */
	if (!OidIsValid(run->sighting.temporary_schema))
		bd_drop_scanned(&drop, BD_REASON_NOT_IN_RECOVERY, 1);
	bd_drop_publish(&drop);
}

pg_attribute_hot void
bd_sample_truncations(const BdTick *tick)
{
	static Run *runs;
	static int open_runs;

	if (runs == NULL)
		runs = MemoryContextAllocZero(TopMemoryContext, MaxBackends * sizeof(Run));
	if (tick->elapsed_ns == 0)
		return;

	for (int number = 0; number < MaxBackends; number++)
	{
		Sighting sighting = look_at(number);
		Run *run = &runs[number];

		if (likely(sighting.pid == 0 && (open_runs == 0 || run->sighting.pid == 0)))
			continue;
		if (memcmp(&sighting, &run->sighting, sizeof(Sighting)) != 0)
		{
			if (run->sighting.pid != 0)
				publish(run);
			open_runs += (sighting.pid != 0) - (run->sighting.pid != 0);
			*run = (Run){sighting, 0};
		}
		run->ns += tick->elapsed_ns;
	}
}
