/*
 * iostats.c
 *		Reads the cumulative statistics in place.
 *
 * The server's accessors copy whole snapshots, and keep them until a transaction ends.  Each count
 * is one aligned word, and we need no consistency between them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgwriter.h"
#include "storage/condition_variable.h"
#include "storage/shmem.h"
#include "utils/pgstat_internal.h"

#include "server/iostats.h"

#if PG_VERSION_NUM >= 160000

bool
bd_io_counted(BdIoCount count)
{
	return true;
}

static uint64
blocks(const volatile PgStat_BktypeIO *io, IOContext context, IOOp op)
{
#if PG_VERSION_NUM >= 180000
	/* One call may move several blocks. */
	if (op != IOOP_REUSE)
		return io->bytes[IOOBJECT_RELATION][context][op] / BLCKSZ;
#endif
	return (uint64) io->counts[IOOBJECT_RELATION][context][op];
}

static uint64
ring_blocks(const volatile PgStat_BktypeIO *io, IOOp op)
{
	return blocks(io, IOCONTEXT_BULKREAD, op) + blocks(io, IOCONTEXT_BULKWRITE, op) +
		   blocks(io, IOCONTEXT_VACUUM, op);
}

static void
read_backend_counts(BdIoStats *stats)
{
	uint64 *counts = stats->counts;

	for (int type = 0; type < BACKEND_NUM_TYPES; type++)
	{
		const volatile PgStat_BktypeIO *io = &pgStatLocal.shmem->io.stats.stats[type];
		uint64 ring_writes;

		if (type == B_BG_WRITER || type == B_CHECKPOINTER || !pgstat_tracks_io_bktype(type))
			continue;
		ring_writes = ring_blocks(io, IOOP_WRITE);
		counts[BD_IO_READS] += blocks(io, IOCONTEXT_NORMAL, IOOP_READ) + ring_blocks(io, IOOP_READ);
		counts[BD_IO_EXTENDS] += blocks(io, IOCONTEXT_NORMAL, IOOP_EXTEND);
		counts[BD_IO_RING_READS] +=
			blocks(io, IOCONTEXT_BULKREAD, IOOP_REUSE) + blocks(io, IOCONTEXT_VACUUM, IOOP_REUSE);
		counts[BD_IO_BACKEND_WRITES] += blocks(io, IOCONTEXT_NORMAL, IOOP_WRITE) + ring_writes;
		counts[BD_IO_RING_WRITES] += ring_writes;
	}
}

#else

/* How the checkpointer's private CheckpointerShmemStruct begins. */
typedef struct CheckpointerData
{
	pid_t pid;
	slock_t lock;
	int progress[4];
	ConditionVariable signals[2];
	uint32 backend_writes;
	uint32 backend_fsyncs;
} CheckpointerData;

bool
bd_io_counted(BdIoCount count)
{
	if (count == BD_IO_READS)
		return pgstat_track_counts;
	return count != BD_IO_EXTENDS && count != BD_IO_RING_READS && count != BD_IO_RING_WRITES;
}

/*
 * The checkpointer moves this count into the statistics only when it wakes, which may be minutes
 * apart.  The sum dips while it does so.
 */
static uint64
backend_writes(void)
{
	static const volatile CheckpointerData *checkpointer;
	static uint64 highest;
	const volatile PgStat_ShmemControl *shared = pgStatLocal.shmem;
	uint64 writes;
	bool found;

	if (checkpointer == NULL)
		checkpointer = ShmemInitStruct("Checkpointer Data", CheckpointerShmemSize(), &found);
	writes = (uint64) shared->checkpointer.stats.buf_written_backend;
	pg_read_barrier();
	writes += checkpointer->backend_writes;
	highest = Max(highest, writes);
	return highest;
}

/* Without a catalog, the only way to find the databases is among all the other entries. */
static void
read_backend_counts(BdIoStats *stats)
{
	dshash_seq_status scan;
	const PgStatShared_HashEntry *entry;

	stats->counts[BD_IO_BACKEND_WRITES] = backend_writes();
	dshash_seq_init(&scan, pgStatLocal.shared_hash, false);
	while ((entry = dshash_seq_next(&scan)) != NULL)
	{
		PgStatShared_Database *database;
		int64 reads;

		stats->entries_visited++;
		if (entry->key.kind != PGSTAT_KIND_DATABASE || entry->dropped)
			continue;
		database = dsa_get_address(pgStatLocal.dsa, entry->body);
		LWLockAcquire(&database->header.lock, LW_SHARED);
		reads = database->stats.n_blocks_fetched - database->stats.n_blocks_hit;
		LWLockRelease(&database->header.lock);
		stats->counts[BD_IO_READS] += (uint64) Max(reads, 0);
	}
	dshash_seq_term(&scan);
}

#endif

void
bd_io_read(BdIoStats *stats)
{
	const volatile PgStat_BgWriterStats *bgwriter = &pgStatLocal.shmem->bgwriter.stats;

	memset(stats, 0, sizeof(*stats));
	stats->counts[BD_IO_BGWRITER_WRITES] = (uint64) bgwriter->buf_written_clean;
	stats->counts[BD_IO_BGWRITER_STOPS] = (uint64) bgwriter->maxwritten_clean;
	read_backend_counts(stats);
}
