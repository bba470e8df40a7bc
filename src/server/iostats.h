/*
 * iostats.h
 *		The server's own counts of blocks read and written, for the whole cluster.
 *
 * They arrive late: a backend reports between transactions, and at most once a second.
 */
#ifndef BD_IOSTATS_H
#define BD_IOSTATS_H

typedef enum BdIoCount
{
	BD_IO_READS,		  /* on 15, with extensions and the blocks of temporary relations */
	BD_IO_EXTENDS,		  /* outside rings */
	BD_IO_RING_READS,	  /* a scan or a vacuum reused a buffer of its ring */
	BD_IO_BACKEND_WRITES, /* on 15, with extensions */
	BD_IO_RING_WRITES,	  /* the part of those that rings made */
	BD_IO_BGWRITER_WRITES,
	BD_IO_BGWRITER_STOPS,

	BD_IO_COUNTS
} BdIoCount;

typedef struct BdIoStats
{
	uint64 counts[BD_IO_COUNTS]; /* some fall when the server's statistics are reset */
	uint32 entries_visited;		 /* what the reading cost, where it takes a search */
} BdIoStats;

/* Whether this server keeps that count. */
extern bool bd_io_counted(BdIoCount count);

/* Needs no database and reads no catalog, but may take the statistics' LWLocks. */
extern void bd_io_read(BdIoStats *stats);

#endif /* BD_IOSTATS_H */
