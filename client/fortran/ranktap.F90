! ranktap's Fortran API, in Fortran 2008, over the C functions of the same names. ranktap.h gives
! the contracts. Trailing blanks are no part of a name, `error` and `profiler` are optional, and a
! communicator is its integer: comm%MPI_VAL under mpi_f08.
!
! Compile this file with RANKTAP_DISABLE defined for a module that does nothing and needs no library.

#ifdef RANKTAP_DISABLE
#define C_(call, otherwise) otherwise
#else
#define C_(call, otherwise) call
#endif

module ranktap
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ranktap_begin, ranktap_end, ranktap_pause, ranktap_resume, ranktap_intern
  public :: ranktap_epoch_begin, ranktap_epoch_end
  public :: ranktap_progress, ranktap_value, ranktap_mark
  public :: ranktap_count_work, ranktap_count_sent, ranktap_count_received
  public :: ranktap_profiler_create, ranktap_profiler_copy, ranktap_free
  public :: ranktap_add_gauges, ranktap_set_own_gauge, ranktap_set_comm
  public :: ranktap_merge, ranktap_reset, ranktap_take_traffic
  public :: ranktap_read, ranktap_reduce, ranktap_reduce_over, ranktap_in_epoch
  public :: ranktap_get, ranktap_sum, ranktap_report

  integer, parameter, public :: RANKTAP_OK = 0, RANKTAP_BAD_NAME = 1, RANKTAP_NOT_OPEN = 2, &
    RANKTAP_MISNESTED = 3, RANKTAP_BAD_COMMUNICATOR = 4, RANKTAP_BAD_ARGUMENT = 5, &
    RANKTAP_NOT_FOUND = 6, RANKTAP_UNAVAILABLE = 7, RANKTAP_NO_MEMORY = 8

  type, public :: ranktap_name
    type(c_ptr), private :: pointer = c_null_ptr
  end type

  ! The default profiler, until it is assigned another.
  type, public :: ranktap_profiler
    type(c_ptr), private :: pointer = c_null_ptr
  end type

  ! One that could not be made finds nothing, and has an empty report.
  type, public :: ranktap_summary
    type(c_ptr), private :: pointer = c_null_ptr
  end type

  type, bind(c), public :: ranktap_traffic
    integer(c_int64_t) :: sent_messages = 0, sent_bytes = 0, received_messages = 0, received_bytes = 0
  end type

  type, bind(c), public :: ranktap_spread
    real(c_double) :: sum = 0, mean = 0, min = 0, max = 0
    integer(c_int64_t) :: exact_sum = 0
    integer(c_int) :: min_rank = 0, max_rank = 0, ranks = 0
  end type

  type, bind(c) :: report_options
    type(c_ptr) :: columns, order
    integer(c_int) :: depth = 0, flat = 0
    real(c_double) :: threshold = 0
    integer(c_int) :: top = 0, reserved(7) = 0
  end type

  interface ranktap_begin
    module procedure begin_named, begin_interned
  end interface
  interface ranktap_end
    module procedure end_named, end_interned
  end interface
  interface ranktap_progress
    module procedure progress_int32, progress_int64, progress_real
  end interface
  interface ranktap_value
    module procedure value_single, value_double
  end interface
  interface ranktap_free
    module procedure free_profiler, free_summary
  end interface

  abstract interface
    real(c_double) function own_gauge(data) bind(c)
      import
      type(c_ptr), value :: data
    end function
  end interface

#include "ranktap_c.inc"

contains

  subroutine begin_named(name, profiler, error)
    character(*), intent(in) :: name
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_begin(at(profiler), name, len(name, c_size_t)), 0), error)
  end subroutine

  subroutine end_named(name, profiler, error)
    character(*), intent(in) :: name
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_end(at(profiler), name, len(name, c_size_t)), 0), error)
  end subroutine

  type(ranktap_name) function ranktap_intern(name, profiler)
    character(*), intent(in) :: name
    type(ranktap_profiler), intent(in), optional :: profiler
    ranktap_intern%pointer = C_(c_intern(at(profiler), z(name)), c_null_ptr)
  end function

  ! In these two, the call that has no `error` to set becomes a jump.
  subroutine begin_interned(name, error)
    type(ranktap_name), intent(in) :: name
    integer, intent(out), optional :: error
    if (present(error)) then
      error = C_(c_begin_interned(name%pointer), 0)
    else
      call tell(C_(c_begin_interned(name%pointer), 0))
    end if
  end subroutine

  subroutine end_interned(name, error)
    type(ranktap_name), intent(in) :: name
    integer, intent(out), optional :: error
    if (present(error)) then
      error = C_(c_end_interned(name%pointer), 0)
    else
      call tell(C_(c_end_interned(name%pointer), 0))
    end if
  end subroutine

  subroutine ranktap_pause(name, profiler, error)
    character(*), intent(in) :: name
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_pause(at(profiler), z(name)), 0), error)
  end subroutine

  subroutine ranktap_resume(name, profiler, error)
    character(*), intent(in) :: name
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_resume(at(profiler), z(name)), 0), error)
  end subroutine

  subroutine ranktap_epoch_begin(name, error)
    character(*), intent(in) :: name
    integer, intent(out), optional :: error
    call tell(C_(c_epoch_begin(z(name)), 0), error)
  end subroutine

  subroutine ranktap_epoch_end(name, error)
    character(*), intent(in) :: name
    integer, intent(out), optional :: error
    call tell(C_(c_epoch_end(z(name)), 0), error)
  end subroutine

  subroutine progress_real(done, total)
    real(c_double), intent(in) :: done, total
    call tell(C_(c_progress(done, total), 0))
  end subroutine

  subroutine progress_int32(done, total)
    integer(c_int32_t), intent(in) :: done, total
    call progress_real(real(done, c_double), real(total, c_double))
  end subroutine

  subroutine progress_int64(done, total)
    integer(c_int64_t), intent(in) :: done, total
    call progress_real(real(done, c_double), real(total, c_double))
  end subroutine

  subroutine value_double(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    call tell(C_(c_value(z(name), number), 0))
  end subroutine

  subroutine value_single(name, number)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: number
    call value_double(name, real(number, c_double))
  end subroutine

  subroutine ranktap_mark(text)
    character(*), intent(in) :: text
    call tell(C_(c_mark(z(text)), 0))
  end subroutine

  subroutine ranktap_count_work(flops, accesses, bytes_each)
    real(c_double), intent(in) :: flops, accesses, bytes_each
    call tell(C_(c_count_work(flops, accesses, bytes_each), 0))
  end subroutine

  subroutine ranktap_count_sent(bytes, peer)
    integer(c_int64_t), intent(in) :: bytes
    integer, intent(in), optional :: peer
    call tell(C_(c_count_sent(bytes, given(peer, -1)), 0))
  end subroutine

  subroutine ranktap_count_received(bytes)
    integer(c_int64_t), intent(in) :: bytes
    call tell(C_(c_count_received(bytes), 0))
  end subroutine

  type(ranktap_profiler) function ranktap_profiler_create(name, gauges, comm) result(profiler)
    character(*), intent(in) :: name
    character(*), intent(in), optional :: gauges
    integer, intent(in), optional :: comm
    profiler%pointer = C_(c_profiler_create(z(name)), c_null_ptr)
    if (.not. c_associated(profiler%pointer)) return
    if (present(gauges)) call ranktap_add_gauges(gauges, profiler)
    if (present(comm)) call ranktap_set_comm(comm, profiler)
  end function

  type(ranktap_profiler) function ranktap_profiler_copy(original, name) result(copy)
    type(ranktap_profiler), intent(in) :: original
    character(*), intent(in) :: name
    copy%pointer = C_(c_profiler_copy(original%pointer, z(name)), c_null_ptr)
  end function

  subroutine free_profiler(profiler)
    type(ranktap_profiler), intent(inout) :: profiler
    call tell(C_(c_profiler_free(profiler%pointer), 0))
    profiler%pointer = c_null_ptr
  end subroutine

  subroutine ranktap_add_gauges(gauges, profiler, error)
    character(*), intent(in) :: gauges
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_add_gauges(at(profiler), z(gauges)), 0), error)
  end subroutine

  ! Without `read`, it takes the gauge away.
  subroutine ranktap_set_own_gauge(read, data, profiler)
    procedure(own_gauge), optional :: read
    type(c_ptr), intent(in), optional :: data
    type(ranktap_profiler), intent(in), optional :: profiler
    type(c_funptr) :: function
    type(c_ptr) :: c_data
    function = c_null_funptr
    c_data = c_null_ptr
    if (present(read)) function = c_funloc(read)
    if (present(data)) c_data = data
    call tell(C_(c_set_own_gauge(at(profiler), function, c_data), 0))
  end subroutine

  subroutine ranktap_set_comm(comm, profiler, error)
    integer, intent(in) :: comm
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_set_comm(at(profiler), int(comm, c_int)), 0), error)
  end subroutine

  subroutine ranktap_merge(into, from, error)
    type(ranktap_profiler), intent(in) :: into, from
    integer, intent(out), optional :: error
    call tell(C_(c_merge(into%pointer, from%pointer), 0), error)
  end subroutine

  subroutine ranktap_reset(profiler, error)
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(out), optional :: error
    call tell(C_(c_reset(at(profiler)), 0), error)
  end subroutine

  subroutine ranktap_take_traffic(inside, outside, profiler)
    type(ranktap_traffic), intent(out) :: inside, outside
    type(ranktap_profiler), intent(in), optional :: profiler
    call tell(C_(c_take_traffic(at(profiler), inside, outside), 0))
  end subroutine

  type(ranktap_summary) function ranktap_read(profiler) result(summary)
    type(ranktap_profiler), intent(in), optional :: profiler
    summary%pointer = C_(c_read(at(profiler)), c_null_ptr)
  end function

  type(ranktap_summary) function ranktap_reduce(profiler, comm) result(summary)
    type(ranktap_profiler), intent(in), optional :: profiler
    integer, intent(in), optional :: comm
    summary%pointer = C_(c_reduce(at(profiler), given(comm, -1)), c_null_ptr)
  end function

  subroutine ranktap_reduce_over(comm, error)
    integer, intent(in) :: comm
    integer, intent(out), optional :: error
    call tell(C_(c_reduce_over(int(comm, c_int)), 0), error)
  end subroutine

  type(ranktap_summary) function ranktap_in_epoch(summary, path) result(part)
    type(ranktap_summary), intent(in) :: summary
    character(*), intent(in) :: path
    part%pointer = c_null_ptr
    if (c_associated(summary%pointer)) part%pointer = C_(c_in_epoch(summary%pointer, z(path)), c_null_ptr)
  end function

  subroutine free_summary(summary)
    type(ranktap_summary), intent(inout) :: summary
    call tell(C_(c_summary_free(summary%pointer), 0))
    summary%pointer = c_null_ptr
  end subroutine

  ! Its `ranks` is zero if none has the region.
  type(ranktap_spread) function ranktap_get(summary, path, figure) result(spread)
    type(ranktap_summary), intent(in) :: summary
    character(*), intent(in) :: path, figure
    spread = ranktap_spread()
    if (c_associated(summary%pointer)) call tell(C_(c_get(summary%pointer, z(path), z(figure), spread), 0))
  end function

  real(c_double) function ranktap_sum(summary, name, under, figure) result(sum)
    type(ranktap_summary), intent(in) :: summary
    character(*), intent(in) :: name, under, figure
    sum = 0
    if (c_associated(summary%pointer)) call tell(C_(c_sum(summary%pointer, z(name), z(under), z(figure), sum), 0))
  end function

  ! Lines between newlines, and none after the last: write it with the format '(a)'.
  function ranktap_report(summary, columns, order, depth, flat, threshold, top) result(text)
    type(ranktap_summary), intent(in) :: summary
    character(*), intent(in), optional :: columns, order
    integer, intent(in), optional :: depth, top
    logical, intent(in), optional :: flat
    real(c_double), intent(in), optional :: threshold
    character(:), allocatable :: text
    character(kind=c_char), allocatable, target :: c_columns(:), c_order(:)
    character(kind=c_char), pointer :: characters(:)
    type(report_options) :: options
    type(c_ptr) :: report

    text = ""
    if (.not. c_associated(summary%pointer)) return
    options = report_options(c_null_ptr, c_null_ptr, given(depth, 0))
    if (present(columns)) then
      c_columns = transfer(z(columns), [c_null_char])
      options%columns = c_loc(c_columns)
    end if
    if (present(order)) then
      c_order = transfer(z(order), [c_null_char])
      options%order = c_loc(c_order)
    end if
    if (present(flat)) options%flat = merge(1, 0, flat)
    if (present(threshold)) options%threshold = threshold
    options%top = given(top, 0)
    report = C_(c_report(summary%pointer, options), c_null_ptr)
    if (.not. c_associated(report)) return
    call c_f_pointer(report, characters, [max(c_strlen(report) - 1, 0_c_size_t)])
    text = transfer(characters, repeat(" ", size(characters)))
  end function

  subroutine tell(code, error)
    integer(c_int), value :: code
    integer, intent(out), optional :: error
    if (present(error)) error = code
  end subroutine

  type(c_ptr) function at(profiler)
    type(ranktap_profiler), intent(in), optional :: profiler
    at = c_null_ptr
    if (present(profiler)) at = profiler%pointer
  end function

  integer(c_int) function given(number, otherwise)
    integer, intent(in), optional :: number
    integer, intent(in) :: otherwise
    given = otherwise
    if (present(number)) given = number
  end function

  ! Ended by a zero, for C.
  function z(text)
    character(*), intent(in) :: text
    character(len=len_trim(text) + 1, kind=c_char) :: z
    z(:len(z) - 1) = text
    z(len(z):) = c_null_char
  end function

end module
