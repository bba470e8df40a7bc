/*
 * scans.h
 *		Lets a scan of the whole pool be cancelled without a check for every buffer.
 */
#ifndef BD_SCANS_H
#define BD_SCANS_H

#include "miscadmin.h"

#define BD_SCAN_STRETCH 16384

/* Checks for interrupts, and returns where the stretch ends: at "start" once the pool is done. */
static inline int
bd_scan_stretch(int start)
{
	CHECK_FOR_INTERRUPTS();
	return start + Min(NBuffers - start, BD_SCAN_STRETCH);
}

#endif /* BD_SCANS_H */
