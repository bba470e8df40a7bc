/*
 * lookups.c
 *		What only a database can tell the rules.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "answers/lookups.h"
#include "core/names.h"

BdSubject
bd_subject(const BdHeadline *figures, BdLeaderKind kind)
{
	const BdRelation *place = &figures->leaders[kind].page.relation;
	bool by_oid = kind == BD_TOP_SCANNED_TABLE || kind == BD_TOP_SCANNED_INDEX;
	BdSubject subject = {0};
	Oid relid = InvalidOid;
	List *ancestors;

	if (figures->leaders[kind].weight == 0)
		return subject;
	subject.storage = by_oid ? (BdRelation){.database = place->database} : *place;
	if (OidIsValid(MyDatabaseId) && !by_oid)
		relid = bd_relation_oid(place);
	else if (OidIsValid(MyDatabaseId) &&
			 (place->database == MyDatabaseId || !OidIsValid(place->database)))
		relid = place->relfilenode;

	subject.label = subject.name = bd_qualified_name(relid);
	if (subject.name == NULL)
	{
		subject.label = psprintf("%s %u of database %u", by_oid ? "relation" : "relfilenode",
								 place->relfilenode, place->database);
		return subject;
	}
	subject.relid = relid;
	subject.relkind = get_rel_relkind(relid);
	subject.table = subject.relkind == RELKIND_INDEX ? IndexGetRelation(relid, true) : relid;
	ancestors = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
	if (ancestors != NIL)
		subject.parent = bd_qualified_name(llast_oid(ancestors));
	return subject;
}

double
bd_catalog_blocks(const BdSubject *subject)
{
	HeapTuple tuple;
	BlockNumber blocks;

	if (!OidIsValid(subject->relid))
		return 0;
	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(subject->relid));
	if (!HeapTupleIsValid(tuple))
		return 0;
	blocks = (BlockNumber) ((Form_pg_class) GETSTRUCT(tuple))->relpages;
	ReleaseSysCache(tuple);
	return blocks;
}

/* Reads the first row of a query whose columns are all double precision.  NULL counts as no row. */
static bool
query_numbers(const char *sql, double *numbers, int count)
{
	bool found;

	if (!OidIsValid(MyDatabaseId))
		return false;
	SPI_connect();
	found = SPI_execute(sql, false, 1) == SPI_OK_SELECT && SPI_processed > 0;
	for (int i = 0; found && i < count; i++)
	{
		bool is_null;
		Datum value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, i + 1, &is_null);

		found = !is_null && SPI_gettypeid(SPI_tuptable->tupdesc, i + 1) == FLOAT8OID;
		if (found)
			numbers[i] = DatumGetFloat8(value);
	}
	SPI_finish();
	return found;
}

bool
bd_find_statement(const BdLeader *query, BdStatement *statement)
{
	double numbers[4];

	if (query->weight == 0 || query->queryid == 0 ||
		!query_numbers(psprintf("SELECT calls, rows, buffers, reads "
								"FROM buffer_diag.statement_totals('{%lld}') WHERE dbid = %u",
								(long long) query->queryid, query->page.relation.database),
					   numbers, lengthof(numbers)))
		return false;
	*statement = (BdStatement){numbers[0], numbers[1], numbers[2], numbers[3]};
	return statement->calls > 0;
}

bool
bd_find_pool_size(double *bytes, double *reads_left)
{
	double numbers[2];

	if (!query_numbers("SELECT * FROM buffer_diag.helpful_pool_size()", numbers, lengthof(numbers)))
		return false;
	*bytes = numbers[0];
	*reads_left = numbers[1];
	return true;
}
