/*
 * clock.h
 *		The clock behind every duration.  Durations are nanoseconds in C, milliseconds in SQL.
 */
#ifndef BD_CLOCK_H
#define BD_CLOCK_H

#include <time.h>

#define BD_NS_PER_MS UINT64CONST(1000000)
#define BD_NS_PER_S UINT64CONST(1000000000)

/* Never goes backwards, is the same in every process, and is safe in a wrapper. */
static inline uint64
bd_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64) now.tv_sec * BD_NS_PER_S + (uint64) now.tv_nsec;
}

static inline double
bd_ms(uint64 ns)
{
	return (double) ns / (double) BD_NS_PER_MS;
}

#endif /* BD_CLOCK_H */
