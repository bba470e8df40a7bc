/*
 * recorder.h
 *		The module that closes an interval every second, and hands out windows of the history.
 */
#ifndef BD_RECORDER_H
#define BD_RECORDER_H

#include "answers/interval.h"
#include "core/module.h"

extern const BdModule bd_answers_module;

typedef struct BdWindow
{
	BdInterval *intervals; /* oldest first; the last may be the one still open */
	int count;
	TimestampTz history_start; /* normally the last reset */
	TimestampTz detail_start;  /* before it there is only one sum */
} BdWindow;

/* Copies the intervals that overlap the window.  "open_too" adds what happened up to now. */
extern BdWindow bd_read_window(TimestampTz since, TimestampTz until, bool open_too);

/* Appends an interval.  Exported so that tests and benchmarks need not wait days for a history. */
extern PGDLLEXPORT void bd_record_interval(const BdInterval *interval);

#endif /* BD_RECORDER_H */
