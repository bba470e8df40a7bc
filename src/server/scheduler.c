/*
 * scheduler.c
 *		Asks the kernel to let this process run on time.
 *
 * On crowded cores, Linux from 6.6 on makes a process that wakes wait for the end of another's
 * turn.  That is also when lock holders lose their core, so a sampler that runs only then misses
 * about a tenth of the lock waits.  From 6.12 on, any process may ask for shorter turns, and then
 * goes first.  Older kernels ignore the request.
 */
#include "postgres.h"

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include "server/scheduler.h"

#define TURN_NS 500000

/* The first version of the kernel's struct sched_attr, which few C libraries declare. */
typedef struct Attributes
{
	uint32 size;
	uint32 policy;
	uint64 flags;
	int32 nice;
	uint32 priority;
	uint64 runtime;
	uint64 deadline;
	uint64 period;
} Attributes;

void
bd_request_short_turns(void)
{
#if defined(__linux__) && defined(SYS_sched_setattr)
	Attributes attributes = {0};

	/* A system call filter may answer with a fatal signal, which would restart the cluster. */
	if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) != 0)
		return;
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
		attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime = TURN_NS;
	(void) syscall(SYS_sched_setattr, 0, &attributes, 0);
#endif
}
