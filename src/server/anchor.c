/*
 * anchor.c
 *		A small named struct in the shared memory that every server keeps spare.
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "server/anchor.h"

void *
bd_anchor(const char *name)
{
	bool found;
	void *anchor;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	anchor = ShmemInitStruct(name, BD_ANCHOR_SIZE, &found);
	if (!found)
		memset(anchor, 0, BD_ANCHOR_SIZE);
	LWLockRelease(AddinShmemInitLock);
	return anchor;
}
