/*
 * faults.c
 *		Uses up the server's shared resources on purpose.
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/dsm.h"
#include "storage/shmem.h"

PG_FUNCTION_INFO_V1(bd_test_use_up_dsm_slots);
PG_FUNCTION_INFO_V1(bd_test_use_up_spare_memory);

Datum
bd_test_use_up_dsm_slots(PG_FUNCTION_ARGS)
{
	int made = 0;
	dsm_segment *segment;

	while ((segment = dsm_create(1, DSM_CREATE_NULL_IF_MAXSEGMENTS)) != NULL)
	{
		dsm_pin_mapping(segment);
		made++;
	}
	PG_RETURN_INT32(made);
}

Datum
bd_test_use_up_spare_memory(PG_FUNCTION_ARGS)
{
	int64 taken = 0;

	while (ShmemAllocNoError(PG_CACHE_LINE_SIZE) != NULL)
		taken += PG_CACHE_LINE_SIZE;
	PG_RETURN_INT64(taken);
}
