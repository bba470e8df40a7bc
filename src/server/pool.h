/*
 * pool.h
 *		Looks at the buffer pool without locking, pinning or changing it.
 */
#ifndef BD_POOL_H
#define BD_POOL_H

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/buf_internals.h"
#include "utils/relcache.h"

#include "server/compat.h"
#include "server/page.h"

/* A buffer's flags, usage count and pin count, as of some recent moment. */
static inline uint32
bd_buffer_state(int buffer_id)
{
	return pg_atomic_read_u32(&GetBufferDescriptor(buffer_id)->state);
}

/* A buffer's tag where it lies: it may be invalid, or change as it is read.  Only for hints. */
static inline const BdPage *
bd_buffer_tag(int buffer_id)
{
	return (const BdPage *) &GetBufferDescriptor(buffer_id)->tag;
}

/*
 * Copies the tag of a buffer, and returns false if it holds no page.
 *
 * A tag is rewritten under the header lock.  If the copy was torn, either the writer still holds
 * that lock when we look at the state, or it has finished and the tag no longer equals the copy.
 * A header that stays locked for all our tries counts as "no page".
 */
static inline bool
bd_buffer_page(int buffer_id, BdPage *page)
{
	const BufferDesc *buffer = GetBufferDescriptor(buffer_id);

	for (int tries = 0; tries < 16; tries++)
	{
		uint32 state;

		memcpy(page, &buffer->tag, sizeof(BdPage));
		pg_read_barrier();
		state = bd_buffer_state(buffer_id);
		pg_read_barrier();
		if (likely(!(state & BM_LOCKED) && memcmp(page, &buffer->tag, sizeof(BdPage)) == 0))
			return (state & BM_TAG_VALID) != 0;
	}
	return false;
}

/* Whether a process has taken the buffer for a new page, and has yet to give it the new tag. */
static inline bool
bd_buffer_claimed(uint32 state)
{
	/* Pinned, with a usage count of 0: one comparison, for a caller that must not branch. */
	return (state & (BUF_REFCOUNT_MASK | BUF_USAGECOUNT_MASK)) - 1 < BUF_REFCOUNT_MASK;
}

/* Whether an error is the one that the clock sweep raises when every buffer is pinned. */
static inline bool
bd_is_pin_failure(const ErrorData *error)
{
	return error->message_id != NULL &&
		   strcmp(error->message_id, "no unpinned buffers available") == 0;
}

/* The mapping table is sized once and never grows.  A hash's low bits are its bucket. */
static inline uint32
bd_mapping_buckets(void)
{
	return pg_nextpower2_32(NBuffers + NUM_BUFFER_PARTITIONS);
}

/* The hash that the server's mapping table uses. */
static inline uint32
bd_page_hash(const BdPage *page)
{
	BufferTag tag;

	memcpy(&tag, page, sizeof(tag));
	return BufTableHashCode(&tag);
}

static inline int
bd_page_partition(const BdPage *page)
{
	return (int) BufTableHashPartition(bd_page_hash(page));
}

/* Where an open relation is stored. */
extern BdRelation bd_relation_storage(Relation relation);

#endif /* BD_POOL_H */
