/*
 * probes.c
 *		Wrappers around the system calls that surround a pool scan.
 *
 * Each passes its arguments and result through untouched, and rule 3 applies.  Unless a removal is
 * being timed, all it adds is a test of a flag.
 */
#include "postgres.h"

#include <signal.h>
#include <unistd.h>

#include "miscadmin.h"

#include "core/clock.h"
#include "core/process.h"
#include "drops/probes.h"
#include "drops/stopwatch.h"
#include "server/redirect.h"
#include "server/storage.h"

typedef enum Installation
{
	UNTRIED,
	INSTALLED,
	FAILED
} Installation;

static Installation wrappers;

static BdFunction next_truncate;
static BdFunction next_ftruncate;
static BdFunction next_unlink;
static BdFunction next_lseek;
static BdFunction next_pwrite;
static BdFunction next_fsync;
static BdFunction next_fdatasync;
static BdFunction next_kill;

/* The stopwatch only reads clocks, but nothing promises that a successful call keeps errno. */
#define KEEPING_ERRNO(statement)                                                                   \
	do                                                                                             \
	{                                                                                              \
		int saved_errno = errno;                                                                   \
		statement;                                                                                 \
		errno = saved_errno;                                                                       \
	} while (0)

bool
bd_probes_ready(void)
{
	return bd_probe_level != BD_TRACK_SAMPLES && wrappers == INSTALLED;
}

static inline bool
timing(void)
{
	return unlikely(bd_stopwatch_running) && bd_probes_ready();
}

static int
wrap_truncate(const char *path, off_t length)
{
	bool timed = timing() && bd_stopwatch_before_remove(path, false);
	int result = ((int (*)(const char *, off_t)) next_truncate)(path, length);

	if (timed)
		KEEPING_ERRNO(bd_stopwatch_after_remove());
	return result;
}

static int
wrap_unlink(const char *path)
{
	bool timed = timing() && bd_stopwatch_before_remove(path, true);
	int result = ((int (*)(const char *)) next_unlink)(path);

	if (timed)
		KEEPING_ERRNO(bd_stopwatch_after_remove());
	return result;
}

static int
wrap_ftruncate(int fd, off_t length)
{
	int result;

	if (timing())
		KEEPING_ERRNO(bd_stopwatch_before_cut());
	result = ((int (*)(int, off_t)) next_ftruncate)(fd, length);
	if (timing())
		KEEPING_ERRNO(bd_stopwatch_after_cut());
	return result;
}

static off_t
wrap_lseek(int fd, off_t offset, int whence)
{
	off_t result = ((off_t(*)(int, off_t, int)) next_lseek)(fd, offset, whence);

	/* No hook runs between the start of a table's VACUUM and its truncation. */
	if (unlikely(MyProc != NULL && bd_proc_vacuuming(MyProc)) && !bd_stopwatch_running &&
		bd_probes_ready())
		bd_truncations_start();
	if (timing())
		KEEPING_ERRNO(bd_stopwatch_seek());
	return result;
}

static ssize_t
wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	ssize_t result =
		((ssize_t(*)(int, const void *, size_t, off_t)) next_pwrite)(fd, bytes, size, offset);

	if (timing())
		KEEPING_ERRNO(bd_stopwatch_wrote());
	return result;
}

static int
sync_through(BdFunction next, int fd)
{
	/* A truncation's WAL flush is reported on its own. */
	bool counted =
		bd_sync_timing && bd_probes_ready() && MyProc != NULL && !bd_proc_truncating(MyProc);
	uint64 start_ns = counted ? bd_now_ns() : 0;
	int result = ((int (*)(int)) next)(fd);

	if (counted)
		KEEPING_ERRNO(bd_sync_ns += bd_now_ns() - start_ns);
	if (timing())
		KEEPING_ERRNO(bd_stopwatch_wrote());
	return result;
}

static int
wrap_fsync(int fd)
{
	return sync_through(next_fsync, fd);
}

static int
wrap_fdatasync(int fd)
{
	return sync_through(next_fdatasync, fd);
}

/* A signal handler signals only its own process, and must not disturb the stopwatch. */
static int
wrap_kill(pid_t pid, int signal)
{
	bool timed = timing() && pid > 0 && pid != MyProcPid;
	int result;

	if (timed)
		KEEPING_ERRNO(bd_stopwatch_before_signal(pid));
	result = ((int (*)(pid_t, int)) next_kill)(pid, signal);
	if (timed)
		KEEPING_ERRNO(bd_stopwatch_after_signal(signal == SIGURG));
	return result;
}

#define REDIRECT(name) (bd_redirect(#name, (BdFunction) wrap_##name, &next_##name) == BD_REDIRECTED)

bool
bd_probes_install(void)
{
	/* After a failure, those already in place stay there as plain pass-throughs. */
	if (wrappers == UNTRIED && bd_probe_level != BD_TRACK_SAMPLES)
		wrappers = REDIRECT(truncate) && REDIRECT(ftruncate) && REDIRECT(unlink) &&
						   REDIRECT(lseek) && REDIRECT(pwrite) && REDIRECT(fsync) &&
						   REDIRECT(fdatasync) && REDIRECT(kill)
					   ? INSTALLED
					   : FAILED;
	return bd_probes_ready();
}
