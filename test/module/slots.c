/*
 * slots.c
 *		Plays another library that redirects the server's calls, with its own copy of our code.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <semaphore.h>

#include "fmgr.h"
#include "utils/builtins.h"

#define bd_redirect bd_test_redirect
#define bd_redirect_failure bd_test_redirect_failure
#include "server/redirect.c" /* NOLINT(bugprone-suspicious-include) */

PG_FUNCTION_INFO_V1(bd_test_is_redirected);
PG_FUNCTION_INFO_V1(bd_test_take_sem_wait);

/* Offers to write the genuine function into the slot, which is refused if a wrapper is there. */
Datum
bd_test_is_redirected(PG_FUNCTION_ARGS)
{
	const char *name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	BdFunction next;

	PG_RETURN_BOOL(bd_redirect(name, (BdFunction) dlsym(RTLD_DEFAULT, name), &next) ==
				   BD_REDIRECT_TAKEN);
}

static int
other_sem_wait(sem_t *semaphore)
{
	return sem_wait(semaphore);
}

Datum
bd_test_take_sem_wait(PG_FUNCTION_ARGS)
{
	BdFunction next;

	PG_RETURN_BOOL(bd_redirect("sem_wait", (BdFunction) other_sem_wait, &next) == BD_REDIRECTED);
}
