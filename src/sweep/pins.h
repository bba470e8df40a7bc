/*
 * pins.h
 *		Which relations hold pins now, and which did when the most buffers were pinned.
 */
#ifndef BD_PINS_H
#define BD_PINS_H

#include "datatype/timestamp.h"

#include "core/archive.h"
#include "core/headline.h"
#include "core/rows.h"

#define BD_PEAK_RELATIONS 16

typedef struct BdPinHolder
{
	BdRelation relation;
	uint32 pinned;
} BdPinHolder;

typedef struct BdPinSurvey
{
	TimestampTz at; /* 0 if there has been none */
	uint32 buffers; /* in the pool, which a restart may have changed since */
	uint32 pinned;
	uint32 holder_count;
	BdPinHolder holders[BD_PEAK_RELATIONS]; /* the largest first */
} BdPinSurvey;

typedef struct BdPins
{
	BdPinSurvey peak;
	BdPinSurvey recent_peak; /* in this interval of the history */
	uint64 failures;		 /* "no unpinned buffers available", where the library was loaded */
} BdPins;

extern void bd_pins_load(void);

/* For the sampler, without the lock.  Surveys the pool if "due", or if many buffers look pinned. */
extern void bd_pins_sample(bool due);

/* The caller sees to the lock. */
extern void bd_pins_headline(BdHeadline *headline, bool close_interval);
extern void bd_pins_archive(BdArchive *archive);

/* Two columns: the share of the pool that was pinned, and when. */
extern void bd_put_pin_peak(BdRows *rows, const BdPinSurvey *peak);

#endif /* BD_PINS_H */
