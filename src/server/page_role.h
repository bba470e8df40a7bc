/*
 * page_role.h
 *		Tells what a page is for, without pinning it.
 */
#ifndef BD_PAGE_ROLE_H
#define BD_PAGE_ROLE_H

#include "server/page.h"

/* From the fork, and the catalog if "relid" is valid.  NULL if it takes a look at the page. */
extern const char *bd_role_by_catalog(const BdPage *page, Oid relid);

/* From the buffer that holds the page.  NULL if it no longer does, or is of no kind we know. */
extern const char *bd_role_by_contents(const BdPage *page, int buffer_id);

#endif /* BD_PAGE_ROLE_H */
