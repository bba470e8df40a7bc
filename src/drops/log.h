/*
 * log.h
 *		Writes slow removals to the server log.
 */
#ifndef BD_DROPS_LOG_H
#define BD_DROPS_LOG_H

#include "drops/event.h"

extern void bd_log_define_setting(void);

/* Logs the event if buffer_diag.log_min_drop_duration says so.  Never raises. */
extern void bd_log_drop(const BdDrop *drop);

#endif /* BD_DROPS_LOG_H */
