/*
 * scans.h
 *		Tells, interval by interval, which scans the pool's traffic comes from.
 */
#ifndef BD_SCANS_H
#define BD_SCANS_H

#include "core/headline.h"

typedef struct BdScanGains
{
	bool known;
	uint64 accesses;
	uint64 table_reads;
	uint64 long_scans;
	uint64 long_entries;
	uint64 long_buffers;
	uint64 long_rows;
	BdLeader table;
	BdLeader index;
} BdScanGains;

/* What the server has counted since the last call.  For the sampler, once an interval. */
extern BdScanGains bd_scan_gains(void);

/* Makes the next call start afresh. */
extern void bd_scans_forget(void);

extern void bd_scans_publish(const BdScanGains *gains, BdHeadline *figures);

#endif /* BD_SCANS_H */
