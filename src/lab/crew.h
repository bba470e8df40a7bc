/*
 * crew.h
 *		Runs a benchmark in background workers that share a segment, and cleans up after them.
 */
#ifndef BD_CREW_H
#define BD_CREW_H

#include "storage/dsm.h"

#define BD_MAX_WORKERS 1024

/* One process's view of a crew. */
typedef struct BdCrew
{
	dsm_segment *segment;
	struct BdCrewShared *shared;
	void *job; /* the benchmark's part of the segment: aligned to a cache line, not zeroed */
	int workers;
	int number;		/* of this worker, from 0 */
	uint32 signals; /* that this worker has given */
} BdCrew;

/*
 * In the session: create, fill in the job, run, read the results, destroy.  bd_crew_run() returns
 * when every worker has finished and exited, and raises the error of any that failed.  However it
 * ends, it leaves no worker behind.
 */
extern void bd_crew_create(BdCrew *crew, int workers, uint64 job_size);
extern void bd_crew_run(BdCrew *crew, const char *worker_function);
extern void bd_crew_destroy(BdCrew *crew);

/* The body of a worker's function.  Calls work() once every worker has started. */
extern void bd_crew_work(Datum handle, void (*work)(BdCrew *crew));

/*
 * Keeping in step.  bd_crew_caught_up() says whether everyone has given as many signals as this
 * worker, which must not signal again until they have.  bd_crew_meet() waits for the others, and
 * lets all go at the same moment.
 */
extern void bd_crew_signal(BdCrew *crew);
extern bool bd_crew_caught_up(BdCrew *crew);
extern void bd_crew_meet(BdCrew *crew);

/* Maps every page of a range into this process, so that no page fault gets timed. */
extern void bd_touch_pages(const void *memory, Size size);

#endif /* BD_CREW_H */
