/*
 * redirect.h
 *		Routes the server's calls of a C library function through a wrapper.
 */
#ifndef BD_REDIRECT_H
#define BD_REDIRECT_H

typedef void (*BdFunction)(void);

typedef enum BdRedirectResult
{
	BD_REDIRECTED,
	BD_REDIRECT_COMPILED_OUT,
	BD_REDIRECT_UNTESTED_PLATFORM,
	BD_REDIRECT_NOT_IMPORTED,
	BD_REDIRECT_TAKEN,
	BD_REDIRECT_UNWRITABLE
} BdRedirectResult;

/*
 * Points the executable's import slot for "name" at "wrapper", in this process and those it forks.
 * Before that, sets *next to the function that the wrapper must call: the C library's, or an
 * earlier wrapper of ours.  Call it once per wrapper.  It neither raises nor allocates, and on
 * failure nothing has changed.
 */
extern BdRedirectResult bd_redirect(const char *name, BdFunction wrapper, BdFunction *next);

/* Why a redirection failed, as a clause for a message. */
extern const char *bd_redirect_failure(BdRedirectResult result);

#endif /* BD_REDIRECT_H */
