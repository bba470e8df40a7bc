/*
 * build_id.c
 *		The checksum of the sources, which the Makefile passes to this file alone.
 */
#include "postgres.h"

#include "core/build_id.h"

uint32
bd_build_id(void)
{
	return BD_BUILD_ID;
}
