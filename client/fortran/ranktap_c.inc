! The C functions that ranktap.F90 calls.

  interface
    integer(c_int) function c_begin(profiler, text, size) bind(c, name="ranktap_begin_padded")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: size
    end function
    integer(c_int) function c_end(profiler, text, size) bind(c, name="ranktap_end_padded")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: size
    end function
    type(c_ptr) function c_intern(profiler, name) bind(c, name="ranktap_intern_in")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_begin_interned(name) bind(c, name="ranktap_begin_interned")
      import
      type(c_ptr), value :: name
    end function
    integer(c_int) function c_end_interned(name) bind(c, name="ranktap_end_interned")
      import
      type(c_ptr), value :: name
    end function
    integer(c_int) function c_pause(profiler, name) bind(c, name="ranktap_pause_in")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_resume(profiler, name) bind(c, name="ranktap_resume_in")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_epoch_begin(name) bind(c, name="ranktap_epoch_begin")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_epoch_end(name) bind(c, name="ranktap_epoch_end")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_progress(done, total) bind(c, name="ranktap_progress")
      import
      real(c_double), value :: done, total
    end function
    integer(c_int) function c_value(name, number) bind(c, name="ranktap_value")
      import
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function
    integer(c_int) function c_mark(text) bind(c, name="ranktap_mark")
      import
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function c_count_work(flops, accesses, bytes_each) bind(c, name="ranktap_count_work")
      import
      real(c_double), value :: flops, accesses, bytes_each
    end function
    integer(c_int) function c_count_sent(bytes, peer) bind(c, name="ranktap_count_sent")
      import
      integer(c_int64_t), value :: bytes
      integer(c_int), value :: peer
    end function
    integer(c_int) function c_count_received(bytes) bind(c, name="ranktap_count_received")
      import
      integer(c_int64_t), value :: bytes
    end function
    type(c_ptr) function c_profiler_create(name) bind(c, name="ranktap_profiler_create")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_profiler_copy(original, name) bind(c, name="ranktap_profiler_copy")
      import
      type(c_ptr), value :: original
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_profiler_free(profiler) bind(c, name="ranktap_profiler_free")
      import
      type(c_ptr), value :: profiler
    end function
    integer(c_int) function c_add_gauges(profiler, list) bind(c, name="ranktap_add_gauges")
      import
      type(c_ptr), value :: profiler
      character(kind=c_char), intent(in) :: list(*)
    end function
    integer(c_int) function c_set_own_gauge(profiler, read, data) bind(c, name="ranktap_set_own_gauge")
      import
      type(c_ptr), value :: profiler
      type(c_funptr), value :: read
      type(c_ptr), value :: data
    end function
    integer(c_int) function c_set_comm(profiler, comm) bind(c, name="ranktap_set_comm_fortran")
      import
      type(c_ptr), value :: profiler
      integer(c_int), value :: comm
    end function
    integer(c_int) function c_merge(into, from) bind(c, name="ranktap_merge")
      import
      type(c_ptr), value :: into, from
    end function
    integer(c_int) function c_reset(profiler) bind(c, name="ranktap_reset")
      import
      type(c_ptr), value :: profiler
    end function
    integer(c_int) function c_take_traffic(profiler, inside, outside) bind(c, name="ranktap_take_traffic")
      import
      type(c_ptr), value :: profiler
      type(ranktap_traffic), intent(inout) :: inside, outside
    end function
    type(c_ptr) function c_read(profiler) bind(c, name="ranktap_read")
      import
      type(c_ptr), value :: profiler
    end function
    type(c_ptr) function c_reduce(profiler, comm) bind(c, name="ranktap_reduce_fortran")
      import
      type(c_ptr), value :: profiler
      integer(c_int), value :: comm
    end function
    integer(c_int) function c_reduce_over(comm) bind(c, name="ranktap_reduce_over_fortran")
      import
      integer(c_int), value :: comm
    end function
    type(c_ptr) function c_in_epoch(summary, path) bind(c, name="ranktap_in_epoch")
      import
      type(c_ptr), value :: summary
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_summary_free(summary) bind(c, name="ranktap_summary_free")
      import
      type(c_ptr), value :: summary
    end function
    integer(c_int) function c_get(summary, path, figure, spread) bind(c, name="ranktap_get")
      import
      type(c_ptr), value :: summary
      character(kind=c_char), intent(in) :: path(*), figure(*)
      type(ranktap_spread), intent(inout) :: spread
    end function
    integer(c_int) function c_sum(summary, name, under, figure, sum) bind(c, name="ranktap_sum")
      import
      type(c_ptr), value :: summary
      character(kind=c_char), intent(in) :: name(*), under(*), figure(*)
      real(c_double), intent(inout) :: sum
    end function
    type(c_ptr) function c_report(summary, options) bind(c, name="ranktap_report")
      import
      type(c_ptr), value :: summary
      type(report_options), intent(in) :: options
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface
