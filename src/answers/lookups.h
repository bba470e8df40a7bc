/*
 * lookups.h
 *		What only a database can tell the rules.  In the sampler, each of these finds nothing.
 */
#ifndef BD_LOOKUPS_H
#define BD_LOOKUPS_H

#include "core/headline.h"

/* The relation that a finding is about.  All zeros if there is none. */
typedef struct BdSubject
{
	const char *label;	/* the name, or else its numbers, for use in a sentence */
	const char *name;	/* the rest is set only if this database has the relation */
	const char *parent; /* of a partition, the name of the topmost partitioned relation */
	Oid relid;
	Oid table; /* itself, or the table of an index */
	char relkind;
	BdRelation storage; /* all zeros if only the oid is known */
} BdSubject;

extern BdSubject bd_subject(const BdHeadline *figures, BdLeaderKind kind);

/* Its size as of the last VACUUM or ANALYZE, which takes no lock to learn.  0 if unknown. */
extern double bd_catalog_blocks(const BdSubject *subject);

/* A query's totals in pg_stat_statements. */
typedef struct BdStatement
{
	double calls;
	double rows;
	double buffers;
	double reads;
} BdStatement;

extern bool bd_find_statement(const BdLeader *query, BdStatement *statement);

/* The smallest pool in cache_advice that removes nearly all the reads that any of them does. */
extern bool bd_find_pool_size(double *bytes, double *reads_left);

#endif /* BD_LOOKUPS_H */
