/*
 * host.h
 *		What the lab's algorithms need from the program around them.
 *
 * In the server these are LWLocks and CHECK_FOR_INTERRUPTS (locks.h).  The unit tests and the
 * library benchmark define BD_STANDALONE, and bring their own.
 */
#ifndef BD_HOST_H
#define BD_HOST_H

/* An array of reader-writer locks.  Taking or releasing one is a full memory barrier. */
#ifdef BD_STANDALONE
typedef struct BdLocks BdLocks;
#else
#include "lab/locks.h"
typedef LWLockPadded BdLocks;
#endif

/* Called now and then during long work, with no lock held.  Need not return. */
extern void bd_host_check_interrupts(void);

/* Sends for a cache line.  The address need not be valid. */
static inline void
bd_prefetch(const void *address, bool for_writing)
{
#if defined(__GNUC__) && defined(__x86_64__)
	/* The builtin would drop the intent to write.  A CPU without this instruction ignores it. */
	if (for_writing)
	{
		__asm__ __volatile__("prefetchw (%0)" : : "r"(address));
		return;
	}
#endif
#ifdef __GNUC__
	__builtin_prefetch(address);
#endif
}

#ifdef BD_STANDALONE
extern void bd_host_lock(BdLocks *locks, uint32 number, bool exclusive);
extern void bd_host_unlock(BdLocks *locks, uint32 number);
#else
static inline void
bd_host_lock(BdLocks *locks, uint32 number, bool exclusive)
{
	LWLock *lock = &locks[number].lock;

	/* An LWLock is read and then swapped, which would be two trips to the CPU that last had it. */
	bd_prefetch(lock, true);
	bd_lock(lock, exclusive ? LW_EXCLUSIVE : LW_SHARED);
}

static inline void
bd_host_unlock(BdLocks *locks, uint32 number)
{
	LWLockRelease(&locks[number].lock);
}
#endif

#endif /* BD_HOST_H */
