/*
 * storage.c
 *		What the server is about to remove or truncate, outside recovery.
 */
#include "postgres.h"

#include "catalog/storage.h"
#include "utils/rel.h"

#include "server/compat.h"
#include "server/storage.h"

StaticAssertDecl(sizeof(RelFileLocator) == sizeof(BdRelation), "BdRelation is out of date");

int
bd_pending_removals(bool at_commit, BdRelation *files, int room)
{
	RelFileLocator *pending;
	int count = smgrGetPendingDeletes(at_commit, &pending);

	if (count > 0)
	{
		memcpy(files, pending, Min(count, room) * sizeof(BdRelation));
		pfree(pending);
	}
	return count;
}

bool
bd_storage_is_new(Relation relation)
{
#if PG_VERSION_NUM >= 160000
	SubTransactionId replaced_in = relation->rd_newRelfilelocatorSubid;
#else
	SubTransactionId replaced_in = relation->rd_newRelfilenodeSubid;
#endif

	return relation->rd_createSubid != InvalidSubTransactionId ||
		   replaced_in != InvalidSubTransactionId;
}
