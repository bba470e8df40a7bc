/*
 * logging.h
 *		Writes critical findings to the server log, for when nobody can log in.
 */
#ifndef BD_LOGGING_H
#define BD_LOGGING_H

extern void bd_define_log_findings(void);

/* For the sampler, after it has closed an interval. */
extern void bd_log_findings(void);

#endif /* BD_LOGGING_H */
