! See tour.cc.

module meter
  use, intrinsic :: iso_c_binding
contains
  real(c_double) function read_joules(data) bind(c)
    type(c_ptr), value :: data
    real(c_double), pointer :: joules
    call c_f_pointer(data, joules)
    read_joules = joules
  end function
end module

program tour
  use meter
  use mpi
  use ranktap
  implicit none
  type(ranktap_profiler) :: solver, copy
  type(ranktap_summary) :: all, doubled
  type(ranktap_name) :: aside
  type(ranktap_spread) :: early, steps, energy, alone, none
  type(ranktap_traffic) :: inside, outside
  real(c_double), target, volatile :: joules = 0
  character(len=20) :: padded = "step"
  integer :: rank, step, error

  call ranktap_begin("before")
  call ranktap_end("before")
  early = ranktap_get(ranktap_reduce(comm=MPI_COMM_WORLD), "before", "time")
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)

  solver = ranktap_profiler_create("solver", "cpu", MPI_COMM_SELF)
  call ranktap_set_own_gauge(read_joules, c_loc(joules), solver)
  call ranktap_count_received(7_c_int64_t)
  aside = ranktap_intern("aside")
  call ranktap_epoch_begin("spin-up")
  do step = 0, rank
    call ranktap_begin(padded)
    call ranktap_begin("solve", solver)
    joules = joules + 1.5
    call ranktap_count_work(100d0, 50d0, 8d0)
    call ranktap_count_sent(10_c_int64_t, 1 - rank)
    call ranktap_pause(padded)
    call ranktap_begin(aside)
    call ranktap_end(aside)
    call ranktap_resume("step")
    call ranktap_end("solve", solver)
    call ranktap_end("step", error=error)
    if (error /= RANKTAP_OK) stop 1
  end do
  call ranktap_epoch_end("spin-up")
  call ranktap_begin("step")
  call ranktap_end(padded)
  call ranktap_value("residual", rank - 0.25)
  call ranktap_progress(1 + rank, 4)
  call ranktap_mark("half way")

  copy = ranktap_profiler_copy(solver, "copy")
  call ranktap_merge(copy, solver)
  call ranktap_reset(solver)
  call ranktap_take_traffic(inside, outside)
  all = ranktap_reduce()
  doubled = ranktap_reduce(copy, MPI_COMM_WORLD)
  steps = ranktap_get(ranktap_in_epoch(all, "spin-up"), "step", "calls")
  if (rank == 1) then
    energy = ranktap_get(doubled, "solve", "gauge")
    alone = ranktap_get(ranktap_reduce(copy), "solve", "time")
    none = ranktap_get(ranktap_read(solver), "solve", "time")
    print "(8(i0, 1x), i0)", early%ranks, steps%exact_sum, steps%max_rank, int(ranktap_sum(all, "step", "", "flops")), &
      int(energy%sum), alone%ranks, none%ranks, inside%sent_bytes, outside%received_bytes
    print "(a)", ranktap_report(all, columns="calls,calls.max", order="name")
  end if
  call ranktap_free(all)
  call ranktap_free(copy)
  call MPI_Finalize(error)
  call ranktap_begin("after")
  call ranktap_end("after")
end program
