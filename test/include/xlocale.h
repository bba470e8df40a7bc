/* conda-forge's PostgreSQL 18 was built against a C library that still had this header. */
#include <locale.h>
