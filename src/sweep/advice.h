/*
 * advice.h
 *		Predicts the reads that a larger pool would leave.
 */
#ifndef BD_ADVICE_H
#define BD_ADVICE_H

#include "core/archive.h"

/* The sizes that are larger than the pool. */
#define BD_ADVICE_SIZES 6

/* Loads of sampled pages, for each size. */
typedef struct BdAdviceCounts
{
	uint64 judged[BD_ADVICE_SIZES];
	uint64 spared[BD_ADVICE_SIZES]; /* of those, the ones that would have been hits */
} BdAdviceCounts;

/* These four are for the sampler.  The first only speeds up the next calls for those keys. */
extern void bd_advice_prefetch(const uint32 *keys, int count);
extern void bd_advice_evicted(uint32 key);

/* Judges a load if its page has a ghost.  "kept" says that the largest size would have kept it. */
extern bool bd_advice_match(uint32 key, BdAdviceCounts *counts, bool *kept);

/* Judges the other loads, at the end of the round.  Returns true if a ghost has come meanwhile. */
extern bool bd_advice_unmatched(uint32 key, BdAdviceCounts *counts);

extern void bd_advice_add(BdAdviceCounts *total, const BdAdviceCounts *gain);
extern void bd_advice_archive(BdArchive *archive, BdAdviceCounts *counts);

#endif /* BD_ADVICE_H */
