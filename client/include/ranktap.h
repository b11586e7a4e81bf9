/* ranktap's C API: time named regions of a program.
 *
 * Any thread may call any function at any time, with or without MPI. Each thread nests its own
 * regions. No function aborts or changes errno, and only ranktap_reduce_over waits. Those that
 * return an int return RANKTAP_OK or one of the errors below.
 */

#ifndef RANKTAP_H_
#define RANKTAP_H_

/* Spares each call a jump. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__INTEL_COMPILER) && \
    !defined(__NVCOMPILER)
#define RANKTAP_HOT_ __attribute__((noplt))
#else
#define RANKTAP_HOT_
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
  RANKTAP_OK = 0,
  RANKTAP_BAD_NAME = 1,  /* The name is null or empty. Nothing was done. */
  RANKTAP_NOT_OPEN = 2,  /* No open region has the name. Nothing was done. */
  RANKTAP_MISNESTED = 3, /* Regions were still open inside the one named. They ended with it. */
  RANKTAP_BAD_COMMUNICATOR = 4 /* Not an intracommunicator, or MPI is not running. */
};

/* Opens a region inside the thread's innermost open one. The name is copied. */
RANKTAP_HOT_ int ranktap_begin(const char* name);

/* Closes the thread's innermost open region of that name. */
RANKTAP_HOT_ int ranktap_end(const char* name);

/* A name that has been looked up once, for the tightest loops. */
typedef struct ranktap_name ranktap_name;

/* The result serves every thread until the process ends. It is null for a null or empty name. */
const ranktap_name* ranktap_intern(const char* name);

/* As ranktap_begin and ranktap_end, with which they may be mixed. */
RANKTAP_HOT_ int ranktap_begin_interned(const ranktap_name* name);
RANKTAP_HOT_ int ranktap_end_interned(const ranktap_name* name);

/* Lets the figures of the communicator's nodes be merged over MPI on their way to the collector, as
 * `ranktap run --reduce mpi` does. Collective: every rank of `comm` must call it. Once is enough,
 * and `comm` may be freed afterwards. */
#define ranktap_reduce_over(comm) ranktap_reduce_over_fortran(MPI_Comm_c2f(comm))
int ranktap_reduce_over_fortran(int comm);

#ifdef __cplusplus
}
#endif

#endif /* RANKTAP_H_ */
