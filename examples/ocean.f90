! A model with a spin-up and a production phase, whose ocean keeps a profiler of its own.
!
!   mpifort ocean.f90 $(pkg-config --cflags --libs ranktap) && mpirun -n 4 ./a.out

program model
  use mpi_f08
  use ranktap
  implicit none
  type(ranktap_profiler) :: ocean
  type(ranktap_summary) :: whole, production
  real(8) :: temperature(100000)
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  ocean = ranktap_profiler_create("ocean", gauges="cpu", comm=MPI_COMM_WORLD%MPI_VAL)
  temperature = 280 + rank

  call run("spin-up", days=5)
  call ranktap_mark("in balance")
  call run("production", days=20)

  whole = ranktap_reduce(ocean)
  production = ranktap_in_epoch(whole, "production")
  if (rank == 0) print "(a)", ranktap_report(production, columns="calls, time, time.max, cpu_time")
  call ranktap_free(production)
  call ranktap_free(whole)
  call MPI_Finalize()

contains

  subroutine run(phase, days)
    character(*), intent(in) :: phase
    integer, intent(in) :: days
    real(8) :: warmest
    integer :: day

    call ranktap_epoch_begin(phase)
    do day = 1, days
      call ranktap_begin("day")
      call ranktap_begin("mixing", ocean)
      temperature = (cshift(temperature, 1) + temperature + 285) / 3
      call ranktap_end("mixing", ocean)
      call MPI_Allreduce(maxval(temperature), warmest, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
      call ranktap_value("warmest", warmest)
      call ranktap_end("day")
    end do
    call ranktap_epoch_end(phase)
  end subroutine

end program
