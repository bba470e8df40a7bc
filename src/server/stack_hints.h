/*
 * stack_hints.h
 *		Works out, in a process about to sleep on an LWLock, which lock and which page it is after.
 */
#ifndef BD_STACK_HINTS_H
#define BD_STACK_HINTS_H

#include "port/atomics.h"

#include "server/page.h"
#include "server/wait_lists.h"

/* The positions at which the lock's address may be, a bit each.  0 means: trust no hint. */
#define BD_ALL_POSITIONS PG_UINT32_MAX

typedef struct BdAwaited
{
	int place;		/* or BD_NO_PLACE */
	bool confirmed; /* the wait list vouches for the place */
	bool has_page;
	BdPage page;
} BdAwaited;

/*
 * To be used, as "frame", in the function that the wrapper calls first.  It makes that function
 * push the registers in which its callers keep their variables, just below the frame address.
 */
#define BD_SPILLED_FRAME() (__builtin_unwind_init(), __builtin_frame_address(0))

/* "positions" is shared by all processes, one per kind of lock.  Safe in a wrapper. */
extern BdAwaited bd_find_awaited(BdLockKind kind, const void *frame, pg_atomic_uint32 *positions);

#endif /* BD_STACK_HINTS_H */
