/* Under RANKTAP_DISABLE each call is checked by the compiler and then dropped, arguments and all.
 * What would give an object gives null, a report is empty, and results are zero. */

#ifndef RANKTAP_DISABLED_H_
#define RANKTAP_DISABLED_H_

/* Or compilers would warn of a statement with no effect. */
static inline int ranktap_gives_(int code) { return code; }

static inline int ranktap_clears_(int code, void* result, size_t size) {
  while (result != NULL && size > 0) ((char*)result)[--size] = 0;
  return code | RANKTAP_UNAVAILABLE;
}

#define RANKTAP_DONE_(call) ranktap_gives_(0 ? (call) : 0)
#define RANKTAP_NONE_(call) (0 ? (call) : NULL)
#define RANKTAP_NO_RESULT_(call, result, type) ranktap_clears_(0 ? (call) : 0, result, sizeof(type))

/* clang-format off */
#define ranktap_begin(...) RANKTAP_DONE_(ranktap_begin(__VA_ARGS__))
#define ranktap_end(...) RANKTAP_DONE_(ranktap_end(__VA_ARGS__))
#define ranktap_pause(...) RANKTAP_DONE_(ranktap_pause(__VA_ARGS__))
#define ranktap_resume(...) RANKTAP_DONE_(ranktap_resume(__VA_ARGS__))
#define ranktap_begin_in(...) RANKTAP_DONE_(ranktap_begin_in(__VA_ARGS__))
#define ranktap_end_in(...) RANKTAP_DONE_(ranktap_end_in(__VA_ARGS__))
#define ranktap_pause_in(...) RANKTAP_DONE_(ranktap_pause_in(__VA_ARGS__))
#define ranktap_resume_in(...) RANKTAP_DONE_(ranktap_resume_in(__VA_ARGS__))
#define ranktap_begin_padded(...) RANKTAP_DONE_(ranktap_begin_padded(__VA_ARGS__))
#define ranktap_end_padded(...) RANKTAP_DONE_(ranktap_end_padded(__VA_ARGS__))
#define ranktap_intern(...) RANKTAP_NONE_(ranktap_intern(__VA_ARGS__))
#define ranktap_intern_in(...) RANKTAP_NONE_(ranktap_intern_in(__VA_ARGS__))
#define ranktap_begin_interned(...) RANKTAP_DONE_(ranktap_begin_interned(__VA_ARGS__))
#define ranktap_end_interned(...) RANKTAP_DONE_(ranktap_end_interned(__VA_ARGS__))
#define ranktap_epoch_begin(...) RANKTAP_DONE_(ranktap_epoch_begin(__VA_ARGS__))
#define ranktap_epoch_end(...) RANKTAP_DONE_(ranktap_epoch_end(__VA_ARGS__))
#define ranktap_progress(...) RANKTAP_DONE_(ranktap_progress(__VA_ARGS__))
#define ranktap_value(...) RANKTAP_DONE_(ranktap_value(__VA_ARGS__))
#define ranktap_mark(...) RANKTAP_DONE_(ranktap_mark(__VA_ARGS__))
#define ranktap_count_work(...) RANKTAP_DONE_(ranktap_count_work(__VA_ARGS__))
#define ranktap_count_sent(...) RANKTAP_DONE_(ranktap_count_sent(__VA_ARGS__))
#define ranktap_count_received(...) RANKTAP_DONE_(ranktap_count_received(__VA_ARGS__))
#define ranktap_profiler_create(...) RANKTAP_NONE_(ranktap_profiler_create(__VA_ARGS__))
#define ranktap_profiler_copy(...) RANKTAP_NONE_(ranktap_profiler_copy(__VA_ARGS__))
#define ranktap_profiler_free(...) RANKTAP_DONE_(ranktap_profiler_free(__VA_ARGS__))
#define ranktap_add_gauges(...) RANKTAP_DONE_(ranktap_add_gauges(__VA_ARGS__))
#define ranktap_set_own_gauge(...) RANKTAP_DONE_(ranktap_set_own_gauge(__VA_ARGS__))
#define ranktap_merge(...) RANKTAP_DONE_(ranktap_merge(__VA_ARGS__))
#define ranktap_reset(...) RANKTAP_DONE_(ranktap_reset(__VA_ARGS__))
#define ranktap_take_traffic(profiler, inside, outside) ranktap_clears_(RANKTAP_NO_RESULT_(ranktap_take_traffic(profiler, inside, outside), inside, ranktap_traffic), outside, sizeof(ranktap_traffic))
#define ranktap_read(...) RANKTAP_NONE_(ranktap_read(__VA_ARGS__))
#define ranktap_in_epoch(...) RANKTAP_NONE_(ranktap_in_epoch(__VA_ARGS__))
#define ranktap_summary_free(...) RANKTAP_DONE_(ranktap_summary_free(__VA_ARGS__))
#define ranktap_get(summary, path, figure, spread) RANKTAP_NO_RESULT_(ranktap_get(summary, path, figure, spread), spread, ranktap_spread)
#define ranktap_sum(summary, name, under, figure, sum) RANKTAP_NO_RESULT_(ranktap_sum(summary, name, under, figure, sum), sum, double)
#define ranktap_report(...) (0 ? ranktap_report(__VA_ARGS__) : "")
#define ranktap_write_report(...) RANKTAP_DONE_(ranktap_write_report(__VA_ARGS__))
#define ranktap_reduce_fortran(...) RANKTAP_NONE_(ranktap_reduce_fortran(__VA_ARGS__))
#define ranktap_set_comm_fortran(...) RANKTAP_DONE_(ranktap_set_comm_fortran(__VA_ARGS__))
#define ranktap_reduce_over_fortran(...) RANKTAP_DONE_(ranktap_reduce_over_fortran(__VA_ARGS__))
#define ranktap_mpi_is_running() RANKTAP_DONE_(ranktap_mpi_is_running())
/* clang-format on */

#endif /* RANKTAP_DISABLED_H_ */
