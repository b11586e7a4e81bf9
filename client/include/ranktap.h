/* ranktap's C API: time named regions of a program, and ask about them. docs/regions.md is the
 * manual.
 *
 * Any thread may call any function at any time, with or without MPI. Each thread nests its own
 * regions. No function aborts or changes errno, and only the two that reduce wait. Those that
 * return an int return RANKTAP_OK or one of the errors below. A null profiler is the default one.
 *
 * Define RANKTAP_DISABLE to compile every call away.
 */

#ifndef RANKTAP_H_
#define RANKTAP_H_

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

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
  RANKTAP_NOT_OPEN = 2,  /* Nothing open has the name. Nothing was done. */
  RANKTAP_MISNESTED = 3, /* Others were still open inside the one named. They ended with it. */
  RANKTAP_BAD_COMMUNICATOR = 4, /* Not an intracommunicator, or MPI is not running. */
  RANKTAP_BAD_ARGUMENT = 5,
  RANKTAP_NOT_FOUND = 6,   /* No rank has the region. The result is zero. */
  RANKTAP_UNAVAILABLE = 7, /* A gauge cannot be read, or a stream written. */
  RANKTAP_NO_MEMORY = 8
};

/* Regions that nest apart from those of other profilers, with gauges and a communicator. */
typedef struct ranktap_profiler ranktap_profiler;

/*** Regions ***/

/* Opens a region inside the thread's innermost open one. The name is copied. */
RANKTAP_HOT_ int ranktap_begin(const char* name);
/* Closes the thread's innermost open region of that name. */
RANKTAP_HOT_ int ranktap_end(const char* name);
/* Stops and restarts an open region's clock, within one call. Meanwhile its parent takes its place.
 */
int ranktap_pause(const char* name);
int ranktap_resume(const char* name);

/* The same, in any profiler. */
RANKTAP_HOT_ int ranktap_begin_in(ranktap_profiler* profiler, const char* name);
RANKTAP_HOT_ int ranktap_end_in(ranktap_profiler* profiler, const char* name);
int ranktap_pause_in(ranktap_profiler* profiler, const char* name);
int ranktap_resume_in(ranktap_profiler* profiler, const char* name);

/* The same, for a name that has a size and may be padded with blanks, as in Fortran. */
RANKTAP_HOT_ int ranktap_begin_padded(ranktap_profiler* profiler, const char* text, size_t size);
RANKTAP_HOT_ int ranktap_end_padded(ranktap_profiler* profiler, const char* text, size_t size);

/* A name that has been looked up once, for the tightest loops. It serves every thread until the
 * process ends, and is null for a null or empty name. Handles and names may be mixed. */
typedef struct ranktap_name ranktap_name;
const ranktap_name* ranktap_intern(const char* name);
const ranktap_name* ranktap_intern_in(ranktap_profiler* profiler, const char* name);
RANKTAP_HOT_ int ranktap_begin_interned(const ranktap_name* name);
RANKTAP_HOT_ int ranktap_end_interned(const ranktap_name* name);

/* A phase of the whole process, with a profile of its own. Epochs nest in each other, and may begin
 * and end inside any region. */
int ranktap_epoch_begin(const char* name);
int ranktap_epoch_end(const char* name);

/*** What the program tells ***/

/* Gives a rate and, unless `total` is zero, a finishing time. */
int ranktap_progress(double done, double total);
/* The latest value of a residual, a time step or the like. */
int ranktap_value(const char* name, double number);
/* Puts a moment on the timeline. */
int ranktap_mark(const char* text);
/* Adds operations, and loads and stores of a size, to the thread's open regions. */
int ranktap_count_work(double flops, double accesses, double bytes_each);
/* A message that does not go through MPI. `peer` is a rank of MPI_COMM_WORLD, or -1 for none. */
int ranktap_count_sent(uint64_t bytes, int peer);
int ranktap_count_received(uint64_t bytes);

/*** Profilers ***/

/* Starts with no figures. Profilers of one name share their regions and gauges. Null without
 * memory. */
ranktap_profiler* ranktap_profiler_create(const char* name);
/* A new profiler with the original's figures so far, gauges and communicator. */
ranktap_profiler* ranktap_profiler_copy(ranktap_profiler* original, const char* name);
/* Its regions stay in the job's profile. */
int ranktap_profiler_free(ranktap_profiler* profiler);

/* Turns on gauges for regions that begin from now on. `gauges` has any of "cpu, memory, flops". */
int ranktap_add_gauges(ranktap_profiler* profiler, const char* gauges);
/* A region's figure "gauge" is the change in `read(data)`, which is called on the region's thread,
 * from inside any call of ranktap or MPI while the region is open. So it must not throw, or take a
 * lock that the thread may hold. Set it only while none of the profiler's regions is open. It ends
 * when it is set to null, or the last profiler of the name is freed. */
int ranktap_set_own_gauge(ranktap_profiler* profiler, double (*read)(void* data), void* data);

/* These two change only what this process is told. The live view and the job's profile stay whole.
 */
int ranktap_merge(ranktap_profiler* into, ranktap_profiler* from);
int ranktap_reset(ranktap_profiler* profiler);

typedef struct ranktap_traffic {
  uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
} ranktap_traffic;

/* What all threads have moved since the last call, inside the profiler's regions and outside them
 * all. Either may be null. */
int ranktap_take_traffic(ranktap_profiler* profiler, ranktap_traffic* inside,
                         ranktap_traffic* outside);

/*** Summaries ***/

/* A profiler's figures since its last reset, on some ranks, at one moment. One thread at a time may
 * use it. Those that make one return null on failure. */
typedef struct ranktap_summary ranktap_summary;

/* Of this rank. */
ranktap_summary* ranktap_read(ranktap_profiler* profiler);
/* Only what happened in an epoch, such as "spin-up/ocean". Null if there was none. */
ranktap_summary* ranktap_in_epoch(const ranktap_summary* summary, const char* path);
int ranktap_summary_free(ranktap_summary* summary);

typedef struct ranktap_spread {
  double sum;
  double mean;            /* Over all the summary's ranks. */
  double min, max;        /* Over those that have the region. */
  uint64_t exact_sum;     /* For a figure that counts. Times are in nanoseconds here. */
  int min_rank, max_rank; /* Ties go to the lowest. -1 for a figure of all ranks together. */
  int ranks;              /* How many have the region. */
} ranktap_spread;

/* One figure, such as "time" or "calls", of the region at a path such as "step/solve". Times are in
 * seconds. A backslash makes the next character of a path plain; the empty path is the root. */
int ranktap_get(const ranktap_summary* summary, const char* path, const char* figure,
                ranktap_spread* spread);
/* The sum over ranks, and over all the regions called `name` below the path `under`. */
int ranktap_sum(const ranktap_summary* summary, const char* name, const char* under,
                const char* figure, double* sum);

/* Zeros give the usual report, as does a null pointer. */
typedef struct ranktap_report_options {
  const char* columns; /* Such as "calls, time, time.max". */
  const char* order;   /* A column, with the greatest first, or "name". */
  int depth;
  int flat;         /* One row for each name, instead of the tree. */
  double threshold; /* Regions with less mean time, in seconds, fold into one row. */
  int top;          /* So do a region's children past this many. */
  int reserved[7];  /* Zeros. */
} ranktap_report_options;

/* The text lasts until the summary's next report, or until it is freed. Empty on failure. */
const char* ranktap_report(ranktap_summary* summary, const ranktap_report_options* options);
int ranktap_write_report(ranktap_summary* summary, const ranktap_report_options* options,
                         FILE* stream);

/*** Communicators ***/

/* Collective: every rank of `comm` gets the summary of them all, in which ranks are those of
 * `comm`. MPI_COMM_NULL stands for the profiler's own. While MPI is not running it is ranktap_read.
 */
#define ranktap_reduce(profiler, comm) ranktap_reduce_fortran(profiler, RANKTAP_COMM_(comm))
/* The profiler's own communicator, at first MPI_COMM_WORLD. It is not copied. */
#define ranktap_set_comm(profiler, comm) ranktap_set_comm_fortran(profiler, RANKTAP_COMM_(comm))
/* Lets the figures of the communicator's nodes be merged over MPI on their way to the collector, as
 * `ranktap run --reduce mpi` does. Collective. Once is enough, and `comm` may be freed afterwards.
 */
#define ranktap_reduce_over(comm) ranktap_reduce_over_fortran(RANKTAP_COMM_(comm))

/* The same, with Fortran's handles, which are alike in every MPI. */
enum { RANKTAP_OWN_COMM = -1 };
ranktap_summary* ranktap_reduce_fortran(ranktap_profiler* profiler, int comm);
int ranktap_set_comm_fortran(ranktap_profiler* profiler, int comm);
int ranktap_reduce_over_fortran(int comm);

/* Whether MPI has been initialised and not yet finalised, so that a handle can be converted. */
int ranktap_mpi_is_running(void);
#define RANKTAP_COMM_(comm) \
  (ranktap_mpi_is_running() ? (int)RANKTAP_COMM_TO_INT_(comm) : (int)RANKTAP_OWN_COMM)
/* With the standard ABI of MPI 5, which has no Fortran handles, include mpi.h first. */
#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
#define RANKTAP_COMM_TO_INT_ MPI_Comm_toint
#else
#define RANKTAP_COMM_TO_INT_ MPI_Comm_c2f
#endif

#ifdef __cplusplus
}
#endif

#ifdef RANKTAP_DISABLE
#include <ranktap/disabled.h>
#endif

#endif /* RANKTAP_H_ */
