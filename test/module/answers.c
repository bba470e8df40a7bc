/*
 * answers.c
 *		Fills the history, so that a test or a benchmark need not wait for days.
 */
#include "postgres.h"

#include "catalog/pg_tablespace_d.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "answers/interval.h"

PG_FUNCTION_INFO_V1(bd_test_fill_history);

typedef void (*Record)(const BdInterval *interval);

Datum
bd_test_fill_history(PG_FUNCTION_ARGS)
{
	TimestampTz ending = PG_GETARG_TIMESTAMPTZ(0);
	int32 intervals = PG_GETARG_INT32(1);
	int32 step = PG_GETARG_INT32(2);
	void *symbol = load_external_function("$libdir/buffer_diag", "bd_record_interval", true, NULL);

	for (int32 left = intervals; left > 0; left--)
	{
		BdInterval interval = {.start = ending - (int64) left * step * USECS_PER_SEC};
		BdLeader leader = {.weight = 500,
						   .queryid = 1 + left % 50,
						   .page = {{DEFAULTTABLESPACE_OID, MyDatabaseId, 1}, 0, left % 1000}};

		interval.end = interval.start + step * USECS_PER_SEC;
		for (int i = 0; i < BD_COUNTERS; i++)
			interval.figures.counters[i] = UINT64CONST(1000) * step;
		for (int i = 0; i < BD_LEADERS; i++)
			interval.figures.leaders[i] = leader;
		((Record) symbol)(&interval);
		CHECK_FOR_INTERRUPTS();
	}
	PG_RETURN_VOID();
}
