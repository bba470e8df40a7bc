/*
 * names.c
 *		From a relation's storage to its name, and from a named page to its partition.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_tablespace_d.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/names.h"
#include "server/pool.h"

#include BD_RELFILENUMBERMAP_H

PG_FUNCTION_INFO_V1(bd_sql_relation_name);
PG_FUNCTION_INFO_V1(bd_sql_partition_of);

Oid
bd_relation_oid(const BdRelation *storage)
{
	/* Another database may use the same number for something else. */
	if (storage->database !=
			(storage->tablespace == GLOBALTABLESPACE_OID ? InvalidOid : MyDatabaseId) ||
		!OidIsValid(storage->relfilenode))
		return InvalidOid;
	return RelidByRelfilenumber(storage->tablespace, storage->relfilenode);
}

char *
bd_qualified_name(Oid relid)
{
	/* Each lookup may find that the relation has just been dropped. */
	const char *name = OidIsValid(relid) ? get_rel_name(relid) : NULL;
	const char *schema = name != NULL ? get_namespace_name(get_rel_namespace(relid)) : NULL;

	return schema != NULL ? quote_qualified_identifier(schema, name) : NULL;
}

Datum
bd_sql_relation_name(PG_FUNCTION_ARGS)
{
	BdRelation storage = {PG_GETARG_OID(0), PG_GETARG_OID(1), PG_GETARG_OID(2)};
	const char *name = bd_qualified_name(bd_relation_oid(&storage));

	if (name == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(name));
}

static BdRelation
shared_storage_of(Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);
	BdRelation storage;

	if (relation == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid),
				errhint("Name a table, index or sequence of this database."));
	if (!RELKIND_HAS_STORAGE(relation->rd_rel->relkind))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("relation \"%s\" has no storage", RelationGetRelationName(relation)),
				errhint("Name a table, index or sequence, or one partition of a partitioned one."));
	if (RelationUsesLocalBuffers(relation))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("relation \"%s\" is temporary", RelationGetRelationName(relation)),
				errhint("Temporary relations use local buffers, which have no partitions."));
	storage = bd_relation_storage(relation);
	relation_close(relation, AccessShareLock);
	return storage;
}

Datum
bd_sql_partition_of(PG_FUNCTION_ARGS)
{
	int64 block = PG_GETARG_INT64(1);
	BdPage page;

	if (block < 0 || block > MaxBlockNumber)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("block number %lld is out of range", (long long) block),
				errhint("Block numbers run from 0 to %u.", MaxBlockNumber));
	page.block = (uint32) block;
	page.fork = forkname_to_number(text_to_cstring(PG_GETARG_TEXT_PP(2)));
	page.relation = shared_storage_of(PG_GETARG_OID(0));
	PG_RETURN_INT32(bd_page_partition(&page));
}
