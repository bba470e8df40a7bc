/*
 * names.h
 *		From a relation's storage to its name.  These read catalogs, so need a transaction.
 */
#ifndef BD_NAMES_H
#define BD_NAMES_H

#include "server/page.h"

/* The relation of this database that is stored there, or InvalidOid. */
extern Oid bd_relation_oid(const BdRelation *storage);

/* The quoted, schema-qualified name, or NULL if there is no such relation. */
extern char *bd_qualified_name(Oid relid);

#endif /* BD_NAMES_H */
