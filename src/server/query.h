/*
 * query.h
 *		Names a query as pg_stat_statements does.  Usable without a backend.
 */
#ifndef BD_QUERY_H
#define BD_QUERY_H

/* Has no padding, so it can be hashed as bytes. */
typedef struct BdQuery
{
	uint64 queryid; /* 0 if there is none */
	Oid database;
	Oid role;
} BdQuery;

#endif /* BD_QUERY_H */
