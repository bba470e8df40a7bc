/*
 * buf_table.h
 *		The server's mapping table: the live one, and a second made by the same code.
 *
 * The second is a dynahash table with the parameters that InitBufTable() gives the first, and the
 * functions here make the calls that BufTableLookup() and its siblings make.  Locking is up to the
 * caller, as it is there.  For the lab only (rule 2).
 */
#ifndef BD_BUF_TABLE_H
#define BD_BUF_TABLE_H

#include "utils/hsearch.h"

#include "server/page.h"

/* The id of the buffer that the live table has for a page, or -1.  Takes its mapping lock. */
extern int bd_live_table_lookup(const BdPage *page);

typedef struct BdBufTableEntry
{
	BdPage page;
	int buffer;
} BdBufTableEntry;

/*
 * The memory must be at one address in every process, and a process can use only one such table.
 * bd_buf_table_size() includes room to grow; bd_buf_table_used() is what dynahash has asked for.
 */
extern Size bd_buf_table_size(uint32 buffers);
extern HTAB *bd_buf_table_create(void *memory, uint32 buffers);
extern HTAB *bd_buf_table_attach(void *memory);
extern Size bd_buf_table_used(void *memory);

/* These two return the buffer already mapped, or -1. */

static inline int
bd_buf_table_lookup(HTAB *table, const BdPage *page, uint32 hash)
{
	BdBufTableEntry *entry = hash_search_with_hash_value(table, page, hash, HASH_FIND, NULL);

	return entry != NULL ? entry->buffer : -1;
}

static inline int
bd_buf_table_insert(HTAB *table, const BdPage *page, uint32 hash, int buffer)
{
	bool found;
	BdBufTableEntry *entry = hash_search_with_hash_value(table, page, hash, HASH_ENTER, &found);

	if (found)
		return entry->buffer;
	entry->buffer = buffer;
	return -1;
}

/* A removed entry may be reused at once by another partition, so its buffer is not read. */
static inline bool
bd_buf_table_delete(HTAB *table, const BdPage *page, uint32 hash)
{
	return hash_search_with_hash_value(table, page, hash, HASH_REMOVE, NULL) != NULL;
}

#endif /* BD_BUF_TABLE_H */
