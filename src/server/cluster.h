/*
 * cluster.h
 *		What the control file says about this cluster.
 */
#ifndef BD_CLUSTER_H
#define BD_CLUSTER_H

typedef struct BdCluster
{
	uint64 system_identifier;
	uint32 major;	/* the server's major version */
	bool shut_down; /* cleanly, as a primary or as a standby, and not started since */
} BdCluster;

/* Reads the file on disk, and returns false if it cannot.  Takes no lock and never raises. */
extern bool bd_read_cluster(BdCluster *cluster);

#endif /* BD_CLUSTER_H */
