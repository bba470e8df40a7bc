/*
 * build_id.h
 *		Tells this build from others, whose shared memory it must not touch.
 */
#ifndef BD_BUILD_ID_H
#define BD_BUILD_ID_H

extern uint32 bd_build_id(void);

#endif /* BD_BUILD_ID_H */
