/*
 * pool.h
 *		Looks at the buffer pool without locking, pinning or changing it.
 */
#ifndef BD_POOL_H
#define BD_POOL_H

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
