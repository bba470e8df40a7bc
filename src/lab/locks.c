/*
 * locks.c
 *		The lab's LWLocks, and the server's side of host.h.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/pmsignal.h"

#include "core/clock.h"
#include "lab/host.h"
#include "lab/locks.h"
#include "server/anchor.h"

void (*bd_lock_slept)(uint64 ns);

/* Tranche numbers cannot be given back, so the lab takes one for the life of the server. */
static int
lab_tranche(void)
{
	int *shared = bd_anchor("buffer_diag lab tranche");
	int tranche;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	if (*shared == 0)
		*shared = LWLockNewTrancheId();
	tranche = *shared;
	LWLockRelease(AddinShmemInitLock);
	return tranche;
}

void
bd_locks_init(LWLockPadded *locks, uint32 count)
{
	int tranche = lab_tranche();

	for (uint32 i = 0; i < count; i++)
		LWLockInitialize(&locks[i].lock, tranche);
}

LWLockPadded *
bd_locks_attach(LWLockPadded *locks)
{
	LWLockRegisterTranche(locks->lock.tranche, "buffer_diag_lab");
	return locks;
}

void
bd_lock_contended(LWLock *lock, LWLockMode mode)
{
	uint64 start = bd_now_ns();

	if (!LWLockAcquire(lock, mode) && bd_lock_slept != NULL)
		bd_lock_slept(bd_now_ns() - start);
}

void
bd_host_check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();

	/* Without a postmaster, nobody can tell a busy worker to stop. */
	if (MyBackendType == B_BG_WORKER && !PostmasterIsAlive())
		proc_exit(1);
}
