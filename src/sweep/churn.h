/*
 * churn.h
 *		Loads, evictions, reloads and ring reads, by relation.
 */
#ifndef BD_CHURN_H
#define BD_CHURN_H

#include "core/archive.h"
#include "core/headline.h"

/* The shared table, which follows BdSweepShared.  The caller sees to the lock. */
extern Size bd_churn_size(void);
extern void bd_churn_init(void *top);
extern void bd_churn_clear(void);
extern void bd_churn_headline(BdHeadline *headline, bool close_interval);
extern void bd_churn_archive(BdArchive *archive);

/*
 * For the sampler, without the lock.  It reports a round's events between begin and end; unless
 * "counting", they only move ghosts.  Only pages in the sample have a key, or are seen evicted.
 */
extern void bd_churn_begin(bool counting);
extern void bd_churn_loaded(const BdRelation *relation, bool sampled, uint32 key);
extern void bd_churn_evicted(const BdRelation *relation, uint32 key);
extern void bd_churn_ring_reads(const BdRelation *relation, uint64 pages);
extern void bd_churn_end(void);

#endif /* BD_CHURN_H */
