/*
 * stopwatch.c
 *		Splits a removal's time into its parts, by the system calls that the server makes.
 *
 * The server has no hook around a pool scan, but a scan makes no system call, and each path makes
 * known calls on either side of it:
 *
 *		commit, abort, replay:  (our start), SCAN, truncate or unlink
 *		prepared transaction:   WAL calls, SCAN, truncate
 *		truncation in place:    lseek, WAL calls, SCAN, ftruncate
 *		DROP DATABASE:          WAL calls, SCAN, kill (to the checkpointer), unlink
 *
 * The WAL calls are pwrite, fsync or fdatasync, and kill (to the WAL senders).
 *
 * Each call before the scan sets a mark, and the first one after it ends it.  Between the last
 * mark and the scan the process may still sleep: while another flushes its WAL, or for a
 * synchronous standby.  If it may have, the scan is taken to be the CPU time since the mark, so
 * that a wait for the disk is never blamed on the pool.
 */
#include "postgres.h"

#include <sys/resource.h>

#include "executor/instrument.h"

#include "core/clock.h"
#include "drops/stopwatch.h"
#include "drops/store.h"
#include "server/procs.h"
#include "server/storage.h"

typedef struct Mark
{
	uint64 ns;
	uint64 cpu_ns;
	long sleeps;
} Mark;

/* One scan and what surrounds it.  A time is 0 until it has come. */
typedef struct Span
{
	uint64 start_ns;
	Mark mark;
	bool flushed;	/* no wait for the WAL can follow the mark, so any sleep is the scan's own */
	uint64 scan_ns; /* a duration, set with scan_end_ns */
	uint64 scan_end_ns;
	uint64 files_start_ns;
	uint64 files_end_ns;
} Span;

static struct
{
	BdRemovalKind kind;
	bool probed;
	Span span;
	BdFileCounts counts;
} removal;

static struct
{
	bool started;
	bool seen; /* the current span holds a truncation */
	Span span;
	int64 wal_records; /* this process's count when the span began */
	Oid relid;		   /* VACUUM's */
	uint64 count;
	uint64 wal_ns;
	uint64 scan_ns;
	uint64 file_ns;
} truncations;

bool bd_stopwatch_running;
bool bd_sync_timing;
uint64 bd_sync_ns;

static uint64
timeval_ns(struct timeval time)
{
	return (uint64) time.tv_sec * BD_NS_PER_S + (uint64) time.tv_usec * 1000;
}

static Mark
make_mark(void)
{
	struct rusage usage = {0};

	(void) getrusage(RUSAGE_SELF, &usage);
	return (Mark){bd_now_ns(), timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
				  usage.ru_nvcsw};
}

static void
begin_span(Span *span)
{
	Mark mark = make_mark();

	*span = (Span){.start_ns = mark.ns, .mark = mark};
}

static void
end_scan(Span *span)
{
	Mark now;

	if (span->scan_end_ns != 0)
		return;
	now = make_mark();
	span->scan_end_ns = now.ns;
	span->scan_ns = now.ns - span->mark.ns;
	if (!span->flushed && now.sleeps != span->mark.sleeps)
		span->scan_ns = Min(span->scan_ns, bd_less(now.cpu_ns, span->mark.cpu_ns));
}

/* What came before the scan. */
static uint64
lead_ns(const Span *span)
{
	return span->scan_end_ns - span->scan_ns - span->start_ns;
}

static void
set_times(BdDrop *drop, uint64 scan_ns, uint64 checkpoint_ns, uint64 file_ns)
{
	drop->figures[BD_FIGURE_SCAN_NS] = scan_ns;
	drop->figures[BD_FIGURE_CHECKPOINT_NS] = checkpoint_ns;
	drop->figures[BD_FIGURE_FILE_NS] = file_ns;
	drop->figures[BD_FIGURE_TOTAL_NS] = scan_ns + checkpoint_ns + file_ns;
}

static void
update_running(void)
{
	bd_stopwatch_running = removal.kind != BD_REMOVAL_NONE || truncations.started;
}

void
bd_removal_start(BdRemovalKind kind, bool probed)
{
	removal.kind = kind;
	removal.probed = probed;
	removal.counts = (BdFileCounts){0};
	update_running();
	if (probed && kind != BD_REMOVAL_DIRECT)
		begin_span(&removal.span);
	else
		removal.span = (Span){.start_ns = bd_now_ns()};
}

void
bd_removal_cancel(void)
{
	removal.kind = BD_REMOVAL_NONE;
	update_running();
}

bool
bd_removal_running(void)
{
	return removal.kind != BD_REMOVAL_NONE;
}

BdFileCounts
bd_removal_counts(void)
{
	return removal.counts;
}

void
bd_removal_stop(BdDrop *drop)
{
	const Span *span = &removal.span;
	uint64 now = bd_now_ns();

	drop->figures[BD_FIGURE_TOTAL_NS] = now - span->start_ns;
	if (removal.probed && removal.kind == BD_REMOVAL_DIRECT)
	{
		uint64 scan_end_ns = span->files_start_ns != 0 ? span->files_start_ns : now;

		set_times(drop, scan_end_ns - span->start_ns, 0, now - scan_end_ns);
	}
	else if (removal.probed && span->files_end_ns != 0)
	{
		set_times(drop, span->scan_ns, span->files_start_ns - span->scan_end_ns,
				  span->files_end_ns - span->files_start_ns);
		if (removal.kind == BD_REMOVAL_PREPARED)
			drop->figures[BD_FIGURE_WAL_NS] = lead_ns(span);
	}
	bd_removal_cancel();
}

/* Whether a removal is being timed whose scan may be yet to begin. */
static bool
removal_takes_marks(void)
{
	return removal.probed && removal.span.files_start_ns == 0 &&
		   (removal.kind == BD_REMOVAL_PREPARED || removal.kind == BD_REMOVAL_DATABASE);
}

static void
begin_file_work(void)
{
	Span *span = &removal.span;

	if (span->files_start_ns != 0)
		return;
	if (removal.kind == BD_REMOVAL_DIRECT || span->scan_end_ns != 0)
		span->files_start_ns = bd_now_ns();
	else
	{
		end_scan(span);
		span->files_start_ns = span->scan_end_ns;
	}
}

static void
set_self_timed(int pid)
{
	if (bd_drops != NULL && MyProc != NULL)
		bd_drops->self_timed[bd_proc_number(MyProc)] = pid;
}

void
bd_truncations_start(void)
{
	memset(&truncations, 0, sizeof(truncations));
	truncations.started = true;
	update_running();
	set_self_timed(MyProcPid);
}

pg_attribute_hot bool
bd_truncations_started(void)
{
	return truncations.started;
}

/* A relation with nothing to cut is scanned for all the same, and then the scan ends here. */
static void
close_truncation(void)
{
	Span *span = &truncations.span;

	if (!truncations.seen)
		return;
	end_scan(span);
	truncations.seen = false;
	truncations.count++;
	truncations.wal_ns += lead_ns(span);
	truncations.scan_ns += span->scan_ns;
	truncations.file_ns += bd_less(span->files_end_ns, span->scan_end_ns);
}

uint64
bd_truncations_stop(void)
{
	if (!truncations.started)
		return 0;
	close_truncation();
	truncations.started = false;
	update_running();
	set_self_timed(0);
	return truncations.count;
}

void
bd_truncations_describe(BdDrop *drop)
{
	set_times(drop, truncations.scan_ns, 0, truncations.file_ns);
	drop->figures[BD_FIGURE_WAL_NS] = truncations.wal_ns;
	drop->relid = truncations.relid;
}

static bool
in_timed_truncation(void)
{
	return truncations.started && truncations.span.start_ns != 0 && bd_proc_truncating(MyProc);
}

/* The server asks for the size of each fork just before it truncates a relation. */
void
bd_stopwatch_seek(void)
{
	if (removal_takes_marks() && removal.span.scan_end_ns == 0)
		removal.span.mark = make_mark();
	else if (truncations.started && !bd_proc_truncating(MyProc))
	{
		close_truncation();
		begin_span(&truncations.span);
		truncations.wal_records = pgWalUsage.wal_records;
	}
}

void
bd_stopwatch_wrote(void)
{
	if (removal_takes_marks())
	{
		/* A signal before this write was not the one that follows the scan. */
		removal.span.scan_end_ns = 0;
		removal.span.mark = make_mark();
	}
	else if (in_timed_truncation() && truncations.span.scan_end_ns == 0)
	{
		truncations.seen = true;
		truncations.span.flushed = true;
		truncations.span.mark = make_mark();
	}
}

/* After a database's scan, the first signal goes to the checkpointer or another auxiliary. */
void
bd_stopwatch_before_signal(int pid)
{
	if (removal.kind == BD_REMOVAL_DATABASE && removal_takes_marks() &&
		AuxiliaryPidGetProc(pid) != NULL)
		end_scan(&removal.span);
}

/*
 * A WAL flush ends by waking the WAL senders, which may take our CPU.  The only other signals
 * before a scan go to sessions in a database that is being dropped.
 */
void
bd_stopwatch_after_signal(bool sets_latch)
{
	if (removal_takes_marks())
	{
		if (removal.span.scan_end_ns == 0 && (sets_latch || removal.kind == BD_REMOVAL_DATABASE))
			removal.span.mark = make_mark();
	}
	else if (sets_latch && in_timed_truncation() && truncations.span.scan_end_ns == 0)
		truncations.span.mark = make_mark();
}

void
bd_stopwatch_before_cut(void)
{
	if (removal.kind == BD_REMOVAL_DIRECT)
		begin_file_work();
	else if (in_timed_truncation())
	{
		truncations.span.flushed |= pgWalUsage.wal_records == truncations.wal_records;
		end_scan(&truncations.span);
		truncations.seen = true;
		truncations.relid = bd_proc_vacuum_target(bd_proc_number(MyProc));
	}
}

void
bd_stopwatch_after_cut(void)
{
	if (in_timed_truncation())
		truncations.span.files_end_ns = bd_now_ns();
}

/* Skips a number, and returns NULL if there is none. */
static const char *
after_number(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits > 0 ? text + digits : NULL;
}

/* A relation's files are called [tOWNER_]NUMBER[_FORK][.SEGMENT].  Returns false for any other. */
bool
bd_stopwatch_before_remove(const char *path, bool unlinks)
{
	const char *name = strrchr(path, '/');
	bool temporary;

	if (removal.kind == BD_REMOVAL_NONE || name == NULL || strncmp(path, "pg_twophase/", 12) == 0)
		return false;
	temporary = *++name == 't';
	if (temporary)
	{
		name = after_number(name + 1);
		if (name == NULL || *name++ != '_')
			return false;
	}
	name = after_number(name);
	if (name == NULL)
		return false;

	begin_file_work();
	if (*name != '\0')
		return true;
	if (temporary)
		removal.counts.temporary += unlinks;
	else if (unlinks)
		removal.counts.unlinked++;
	else
		removal.counts.truncated++;
	return true;
}

void
bd_stopwatch_after_remove(void)
{
	removal.span.files_end_ns = bd_now_ns();
}
