/*
 * histogram.h
 *		Durations in buckets at most 1/16 wide, from 1 microsecond to over two minutes.
 *
 * Any number of processes may add at once, from a wrapper too.  Usable without a backend.
 */
#ifndef BD_HISTOGRAM_H
#define BD_HISTOGRAM_H

#include "port/atomics.h"

#include "core/archive.h"

#define BD_HISTOGRAM_BUCKETS 448

typedef struct BdHistogram
{
	pg_atomic_uint64 max_ns;
	pg_atomic_uint64 buckets[BD_HISTOGRAM_BUCKETS];
} BdHistogram;

extern void bd_histogram_init(BdHistogram *histogram);
extern void bd_histogram_clear(BdHistogram *histogram);
extern void bd_histogram_add(BdHistogram *histogram, uint64 ns);

/* Estimates, for each of the ascending fractions, its quantile.  Returns false if it is empty. */
extern bool bd_histogram_quantiles(BdHistogram *histogram, int count, const double *fractions,
								   uint64 *ns);

extern void bd_histogram_archive(BdHistogram *histogram, BdArchive *archive);

#endif /* BD_HISTOGRAM_H */
