/*
 * locks.c
 *		Holds the server's locks on purpose, so that tests know who must wait, and for how long.
 */
#include "postgres.h"

#include "access/relation.h"
#include "fmgr.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "storage/proclist.h"
#include "utils/builtins.h"

#include "core/clock.h"
#include "server/procs.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(bd_test_hold_partition);
PG_FUNCTION_INFO_V1(bd_test_hold_page);
PG_FUNCTION_INFO_V1(bd_test_touch_page);

#define PATIENCE_NS (100 * BD_NS_PER_S)

/* While we hold the lock nobody leaves its queue, so the walk is safe. */
static int
count_sleepers(LWLock *lock)
{
	int sleepers = 0;
	proclist_mutable_iter iter;

	proclist_foreach_modify(iter, &lock->waiters, lwWaitLink)
	{
		sleepers += bd_proc(iter.cur)->wait_event_info != 0;
	}
	return sleepers;
}

static double
hold(LWLock *lock, LWLockMode mode, int waiters, int hold_ms)
{
	uint64 start = bd_now_ns();
	uint64 until;

	LWLockAcquire(lock, mode);
	ereport(NOTICE, errmsg("holding"));
	while (count_sleepers(lock) < waiters)
	{
		if (bd_now_ns() - start > PATIENCE_NS)
			elog(ERROR, "only %d of %d waiters came", count_sleepers(lock), waiters);
		pg_usleep(1000);
	}
	until = bd_now_ns() + hold_ms * BD_NS_PER_MS;
	while (bd_now_ns() < until)
		pg_usleep(1000);
	LWLockRelease(lock);
	return bd_ms(bd_now_ns() - start);
}

static Buffer
pin_page(Oid relid, int block, text *fork)
{
	Relation relation = relation_open(relid, AccessShareLock);
	Buffer buffer = ReadBufferExtended(relation, forkname_to_number(text_to_cstring(fork)), block,
									   RBM_NORMAL, NULL);

	relation_close(relation, NoLock);
	return buffer;
}

Datum
bd_test_hold_partition(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(hold(BufMappingPartitionLock(PG_GETARG_INT32(0)),
						  PG_GETARG_BOOL(3) ? LW_EXCLUSIVE : LW_SHARED, PG_GETARG_INT32(1),
						  PG_GETARG_INT32(2)));
}

Datum
bd_test_hold_page(PG_FUNCTION_ARGS)
{
	Buffer buffer = pin_page(PG_GETARG_OID(0), PG_GETARG_INT32(1), PG_GETARG_TEXT_PP(4));
	double held = hold(BufferDescriptorGetContentLock(GetBufferDescriptor(buffer - 1)),
					   LW_EXCLUSIVE, PG_GETARG_INT32(2), PG_GETARG_INT32(3));

	ReleaseBuffer(buffer);
	PG_RETURN_FLOAT8(held);
}

Datum
bd_test_touch_page(PG_FUNCTION_ARGS)
{
	Buffer buffer = pin_page(PG_GETARG_OID(0), PG_GETARG_INT32(1), PG_GETARG_TEXT_PP(2));

	LockBuffer(buffer, PG_GETARG_BOOL(3) ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
	UnlockReleaseBuffer(buffer);
	PG_RETURN_VOID();
}
