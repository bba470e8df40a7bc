/*
 * exits.c
 *		Ends a process as the server's default SIGTERM handler ends a background worker.
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/ipc.h"
#include "utils/wait_event.h"

PG_FUNCTION_INFO_V1(bd_test_exit_in_a_wait);

static void
start_waiting(int code, Datum arg)
{
	pgstat_report_wait_start(PG_WAIT_EXTENSION);
}

Datum
bd_test_exit_in_a_wait(PG_FUNCTION_ARGS)
{
	on_shmem_exit(start_waiting, 0);
	PG_RETURN_VOID();
}
