/*
 * module.h
 *		What a feature hands to the core.
 *
 * Each module gets an area of the shared segment and one LWLock.  The core calls every function
 * below without holding any lock, and any of them may be NULL.
 */
#ifndef BD_MODULE_H
#define BD_MODULE_H

#include "storage/lwlock.h"

#include "core/archive.h"
#include "core/headline.h"

/* One round of the sampler. */
typedef struct BdTick
{
	uint64 now_ns;
	uint64 elapsed_ns; /* measured since the previous round; 0 in a sampler's first */
} BdTick;

typedef struct BdModule
{
	const char *name; /* also names the module's section of the saved file */

	/* Defines settings and installs hooks, from _PG_init, before attach.  Must not raise. */
	void (*load)(void);

	/* Must give the same answer in every process until the server restarts. */
	Size (*shared_size)(void);

	/* Prepares a zeroed, cache-aligned area that nobody sees yet.  May run in the postmaster. */
	void (*shared_init)(void *area);

	/*
	 * Hands over the area and its lock, or two NULLs just before they go away.  Until then, and if
	 * there is no segment, a module must do nothing.  Must not raise.
	 */
	void (*attach)(void *area, LWLock *lock);

	/* bd_track has changed in this process.  May run during abort, so must not raise. */
	void (*track_changed)(void);

	/* Starts the figures afresh.  Runs in a session, beside the sampler and the probes. */
	void (*reset)(void);

	/* Runs in the sampler, every buffer_diag.sample_interval. */
	void (*sample)(const BdTick *tick);

	/* Fills in the module's share of the headline figures: see headline.h. */
	void (*headline)(BdHeadline *headline, bool close_interval);

	/*
	 * Saves or restores the area: see archive.h.  Runs in the postmaster with no other process
	 * alive, so takes no lock.  A restore comes after shared_init and attach.
	 */
	void (*archive)(BdArchive *archive);
} BdModule;

/* The list that _PG_init hands over, ended by NULL. */
extern const BdModule *const *bd_modules;

/* Loads the modules, finds or makes the segment, and sees to the sampler.  Never raises. */
extern void bd_load(const BdModule *const *modules);

#endif /* BD_MODULE_H */
