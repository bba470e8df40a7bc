/*
 * lock_probe.c
 *		Counts and times every sleep on an LWLock.
 *
 * A process that cannot get an LWLock sleeps in sem_wait, so a wrapper there costs nothing until a
 * process is about to sleep anyway.  Rule 3 holds for all that runs from here.
 */
#include "postgres.h"

#include <semaphore.h>

#include "core/clock.h"
#include "core/process.h"
#include "core/segment.h"
#include "server/redirect.h"
#include "server/stack_hints.h"
#include "waits/probes.h"
#include "waits/totals.h"

static BdFunction next_sem_wait;

static int
call_sem_wait(sem_t *semaphore)
{
	return ((int (*)(sem_t *)) next_sem_wait)(semaphore);
}

/* Everything is worked out before the sleep, when the wait list may still vouch for it. */
static pg_noinline int
count_sleep(sem_t *semaphore, uint32 event, const void *frame)
{
	BdLockKind kind = bd_lock_kind(event);
	BdAwaited awaited = {.place = BD_NO_PLACE};
	BdWait wait = {.event = event, .query = bd_my_query()};
	uint64 start_ns = bd_now_ns();
	int result;
	int saved_errno;

	(void) bd_my_waits();
	if (kind != BD_LOCK_KINDS)
		awaited = bd_find_awaited(kind, frame, &bd_waits.shared->hint_positions[kind]);
	wait.has_page = awaited.has_page;
	wait.page = awaited.page;
	wait.exclusive = bd_proc_wants_exclusive(bd_proc_number(MyProc));
	wait.source = kind == BD_CONTENT_LOCK && awaited.confirmed ? BD_EXACT : BD_INFERRED;

	/* The caller would retry too.  Doing it here keeps one sleep one wait. */
	do
		result = call_sem_wait(semaphore);
	while (result < 0 && errno == EINTR);
	saved_errno = errno;

	wait.ns = bd_ns_since_reset(start_ns, bd_now_ns());
	bd_totals_add(&wait, awaited.place);
	if ((wait.has_page || wait.query.queryid != 0) && !bd_queue_push(bd_waits.queue, &wait))
		bd_count_lost(1);
	errno = saved_errno;
	return result;
}

static int
wrap_sem_wait(sem_t *semaphore)
{
	const void *frame = BD_SPILLED_FRAME();
	uint32 event = *my_wait_event_info;
	int result;

	/* Group commit sleeps here too, and so does a process that has taken itself off a list. */
	if (bd_probe_level < BD_TRACK_LOCKS || MyProc == NULL ||
		bd_event_class(event) != PG_WAIT_LWLOCK)
		return call_sem_wait(semaphore);

	result = count_sleep(semaphore, event, frame);
	pg_compiler_barrier(); /* no tail call, which would give up the frame */
	return result;
}

bool
bd_install_lock_probe(void)
{
	BdRedirectResult result = bd_redirect("sem_wait", (BdFunction) wrap_sem_wait, &next_sem_wait);

	pg_atomic_write_u32(&bd_control->redirect_failure, result);
	return result == BD_REDIRECTED;
}
