/*
 * compat.h
 *		Gives every supported server the newest one's names.
 */
#ifndef BD_COMPAT_H
#define BD_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "buffer_diag supports PostgreSQL 15 to 18"
#endif

#if PG_VERSION_NUM < 160000
#define RelFileLocator RelFileNode
#define RelidByRelfilenumber RelidByRelfilenode
#define BD_RELFILENUMBERMAP_H "utils/relfilenodemap.h"
#else
#define BD_RELFILENUMBERMAP_H "utils/relfilenumbermap.h"
#endif

#if PG_VERSION_NUM < 170000
#define PG_WAIT_BUFFERPIN PG_WAIT_BUFFER_PIN
#endif

#if PG_VERSION_NUM < 180000
#define ProcessMainLoopInterrupts HandleMainLoopInterrupts
#endif

#endif /* BD_COMPAT_H */
