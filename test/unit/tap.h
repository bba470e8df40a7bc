/*
 * tap.h
 *	  TAP output for the unit tests.  Include it after postgres.h.
 *
 * A test calls tap_ok() for each check and ends with "return tap_done();".
 */
#ifndef BD_TAP_H
#define BD_TAP_H

static int tap_checks;
static int tap_failures;

static inline bool tap_ok(bool passed, const char *name, ...)
	__attribute__((format(__printf__, 2, 3)));

static inline bool
tap_ok(bool passed, const char *name, ...)
{
	va_list args;

	printf("%s %d - ", passed ? "ok" : "not ok", ++tap_checks);
	va_start(args, name);
	vprintf(name, args);
	va_end(args);
	printf("\n");
	fflush(stdout);

	if (!passed)
		tap_failures++;
	return passed;
}

/* Prints the plan and returns the exit status.  A test without checks fails. */
static inline int
tap_done(void)
{
	printf("1..%d\n", tap_checks);
	return tap_checks > 0 && tap_failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif /* BD_TAP_H */
