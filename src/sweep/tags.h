/*
 * tags.h
 *		The sampler's memory of what each buffer held, from which it tells loads and evictions.
 */
#ifndef BD_TAGS_H
#define BD_TAGS_H

#include "server/page.h"

/* Evictions are known only for a sample of the pages.  At most about this many are in the pool. */
#define BD_SAMPLED_PAGES 2048

/* One round looks at no more buffers behind the hand. */
#define BD_MAX_FOLLOWED 32768

/* One page in this many is in the sample. */
extern uint32 bd_tags_sample_step(void);

/* Must come before the rest.  Does nothing the second time. */
extern void bd_tags_init(void);

/* Looks at one buffer, and reports any change to churn.c. */
extern void bd_tags_visit(int buffer_id);

/* Looks at the buffers that the hand has passed.  Returns the victims, or BD_UNKNOWN. */
extern uint64 bd_tags_follow_hand(int hand, uint64 ticks);

/* Looks again at the buffers that were changing hands in the last round. */
extern void bd_tags_revisit(void);

/* Looks at the next stretch of the pool, if "due" or if some buffer was never looked at. */
extern void bd_tags_roll(bool due);

/* Records that a ring has put another page in a buffer, which is neither a load nor an eviction. */
extern void bd_tags_reuse(int buffer_id, const BdPage *page);

#endif /* BD_TAGS_H */
