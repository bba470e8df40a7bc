/*
 * locks.h
 *		The lab's LWLocks, which can report each sleep to a benchmark.
 */
#ifndef BD_LOCKS_H
#define BD_LOCKS_H

#include "storage/lwlock.h"

/* If set, hears how long each sleep on a lab lock took.  Called with the lock held. */
extern void (*bd_lock_slept)(uint64 ns);

/* Puts the locks in the lab's own tranche, so that no view takes them for the server's. */
extern void bd_locks_init(LWLockPadded *locks, uint32 count);

/* Each process that will use the locks gets them from here. */
extern LWLockPadded *bd_locks_attach(LWLockPadded *locks);

extern void bd_lock_contended(LWLock *lock, LWLockMode mode);

/* LWLockAcquire(), at the same cost when the lock is free. */
static inline void
bd_lock(LWLock *lock, LWLockMode mode)
{
	if (unlikely(!LWLockConditionalAcquire(lock, mode)))
		bd_lock_contended(lock, mode);
}

#endif /* BD_LOCKS_H */
