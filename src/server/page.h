/*
 * page.h
 *		Names for relations and pages that are the same on every server version.
 *
 * BdPage has the layout of BufferTag (pool.c asserts it) and no padding, so both types can be
 * hashed and compared as bytes.  Usable without a backend.
 */
#ifndef BD_PAGE_H
#define BD_PAGE_H

typedef struct BdRelation
{
	Oid tablespace;
	Oid database; /* 0 for a shared catalog */
	Oid relfilenode;
} BdRelation;

typedef struct BdPage
{
	BdRelation relation;
	int32 fork;
	uint32 block;
} BdPage;

static inline bool
bd_relation_equal(const BdRelation *a, const BdRelation *b)
{
	return memcmp(a, b, sizeof(BdRelation)) == 0;
}

static inline bool
bd_page_equal(const BdPage *a, const BdPage *b)
{
	return memcmp(a, b, sizeof(BdPage)) == 0;
}

#endif /* BD_PAGE_H */
