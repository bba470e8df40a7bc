/*
 * wait_lists.c
 *		Reads the wait lists of mapping and content locks without locking them.
 */
#include "postgres.h"

#include "server/pool.h"
#include "server/procs.h"
#include "server/wait_lists.h"

/* The end marker of a list is PG_INT32_MAX up to 16 and -1 from 17.  This covers both. */
static inline bool
is_proc(int number)
{
	return (uint32) number < (uint32) bd_proc_count();
}

static inline const volatile LWLock *
lock_at(const BdLockArray *locks, int place)
{
	return (const volatile LWLock *) (locks->first + (size_t) place * locks->stride);
}

BdLockArray
bd_lock_array(BdLockKind kind)
{
	if (kind == BD_MAPPING_LOCK)
		return (BdLockArray){(const char *) BufMappingPartitionLockByIndex(0), sizeof(LWLockPadded),
							 NUM_BUFFER_PARTITIONS};
	return (BdLockArray){(const char *) BufferDescriptorGetContentLock(GetBufferDescriptor(0)),
						 sizeof(BufferDescPadded), NBuffers};
}

bool
bd_proc_is_queued(int number)
{
	return bd_proc(number)->lwWaiting == LW_WS_WAITING;
}

bool
bd_proc_wants_exclusive(int number)
{
	return bd_proc(number)->lwWaitMode == LW_EXCLUSIVE;
}

bool
bd_proc_ends_list(const BdLockArray *locks, int place, int number)
{
	const volatile LWLock *lock = lock_at(locks, place);

	return lock->waiters.tail == number || lock->waiters.head == number;
}

int
bd_next_contended(const BdLockArray *locks, int from, int to)
{
	uint32 procs = (uint32) bd_proc_count();

	for (int place = from; place < to; place++)
	{
		if (unlikely((uint32) lock_at(locks, place)->waiters.head < procs))
			return place;
	}
	return BD_NO_PLACE;
}

/*
 * A process that leaves the list as we pass takes us along to its next list, or to process 0.
 * Such a walk does not end at this lock's tail, or finds that the list has a new head.
 */
int
bd_list_waiters(const BdLockArray *locks, int place, int *numbers)
{
	const volatile LWLock *lock = lock_at(locks, place);
	int count = 0;
	int number = lock->waiters.head;

	while (is_proc(number) && count < bd_proc_count())
	{
		numbers[count++] = number;
		number = bd_proc(number)->lwWaitLink.next;
	}
	pg_read_barrier();
	if (count == 0 || is_proc(number) || lock->waiters.head != numbers[0] ||
		lock->waiters.tail != numbers[count - 1])
		return 0;
	return count;
}
