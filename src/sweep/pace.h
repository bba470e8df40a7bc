/*
 * pace.h
 *		Decides which of the sampler's rounds follow the sweep.
 */
#ifndef BD_PACE_H
#define BD_PACE_H

typedef enum BdPace
{
	BD_PACE_REST,  /* nothing has moved for a while */
	BD_PACE_DEFER, /* a later round can do this one's work with its own, at less cost */
	BD_PACE_FOLLOW
} BdPace;

/* For the start of every round. */
extern BdPace bd_pace(uint64 now_ns);

/* Lets no round be deferred until then. */
extern void bd_pace_hurry(uint64 until_ns);

#endif /* BD_PACE_H */
