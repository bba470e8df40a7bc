/*
 * cluster.c
 *		Reads the control file.  The server's own reader raises errors, which end a postmaster.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/xlog_internal.h"
#include "catalog/pg_control.h"

#include "server/cluster.h"

bool
bd_read_cluster(BdCluster *cluster)
{
	ControlFileData control;
	int file = open(XLOG_CONTROL_FILE, O_RDONLY | PG_BINARY);
	bool complete;

	if (file < 0)
		return false;
	complete = read(file, &control, sizeof(control)) == sizeof(control);
	close(file);
	if (!complete)
		return false;

	cluster->system_identifier = control.system_identifier;
	cluster->major = PG_MAJORVERSION_NUM;
	cluster->shut_down =
		control.state == DB_SHUTDOWNED || control.state == DB_SHUTDOWNED_IN_RECOVERY;
	return true;
}
