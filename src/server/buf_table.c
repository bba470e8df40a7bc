/*
 * buf_table.c
 *		The server's mapping table: the live one, and a second made by the same code.
 */
#include "postgres.h"

#include "server/buf_table.h"
#include "server/pool.h"

#define TABLE_FLAGS                                                                                \
	(HASH_ELEM | HASH_BLOBS | HASH_PARTITION | HASH_SHARED_MEM | HASH_ALLOC | HASH_DIRSIZE)

/* Stands in for the main shared memory.  Followed by what it has handed out. */
typedef struct Arena
{
	pg_atomic_uint64 used;
	Size size;
	uint32 buffers;
	void *header; /* dynahash's */
} Arena;

/* dynahash passes its allocator no context. */
static Arena *arena;

int
bd_live_table_lookup(const BdPage *page)
{
	uint32 hash = bd_page_hash(page);
	LWLock *lock = BufMappingPartitionLock(hash);
	BufferTag tag;
	int buffer_id;

	memcpy(&tag, page, sizeof(tag));
	LWLockAcquire(lock, LW_SHARED);
	buffer_id = BufTableLookup(&tag, hash);
	LWLockRelease(lock);
	return buffer_id;
}

/* As ShmemAllocNoError(). */
static void *
allocate(Size size)
{
	uint64 start = pg_atomic_fetch_add_u64(&arena->used, CACHELINEALIGN(size));

	return start + size <= arena->size ? (char *) arena + start : NULL;
}

/* As StrategyInitialize(). */
static long
entries_for(uint32 buffers)
{
	return (long) buffers + NUM_BUFFER_PARTITIONS;
}

/*
 * When one of its freelists runs dry, the live table takes more of the server's spare memory rather
 * than borrow from another list.  Without the same allowance, inserts here would be slower.
 */
Size
bd_buf_table_size(uint32 buffers)
{
	Size size = hash_estimate_size(entries_for(buffers), sizeof(BdBufTableEntry));

	return CACHELINEALIGN(size + size / 16 + 256 * (Size) 1024);
}

static HASHCTL
parameters(void)
{
	HASHCTL info = {0};

	info.keysize = sizeof(BdPage);
	info.entrysize = sizeof(BdBufTableEntry);
	info.num_partitions = NUM_BUFFER_PARTITIONS;
	info.dsize = info.max_dsize = hash_select_dirsize(entries_for(arena->buffers));
	info.alloc = allocate;
	info.hctl = arena->header;
	return info;
}

/* As ShmemInitHash(). */
HTAB *
bd_buf_table_create(void *memory, uint32 buffers)
{
	HASHCTL info;

	arena = memory;
	pg_atomic_init_u64(&arena->used, CACHELINEALIGN(sizeof(Arena)));
	arena->size = bd_buf_table_size(buffers);
	arena->buffers = buffers;
	arena->header = NULL;

	info = parameters();
	info.hctl = arena->header = allocate(hash_get_shared_size(&info, TABLE_FLAGS));
	return hash_create("buffer_diag baseline", entries_for(buffers), &info, TABLE_FLAGS);
}

HTAB *
bd_buf_table_attach(void *memory)
{
	HASHCTL info;

	arena = memory;
	info = parameters();
	return hash_create("buffer_diag baseline", entries_for(arena->buffers), &info,
					   TABLE_FLAGS | HASH_ATTACH);
}

Size
bd_buf_table_used(void *memory)
{
	return pg_atomic_read_u64(&((Arena *) memory)->used);
}
