! Rank 0 iterates on a NaN, rank 1 sleeps, and ranks 2 and 3 wait for each other. With an argument,
! all but rank 0 wait in a barrier. Tests find lines by their comments.
program inside
  use mpi
  implicit none
  integer :: rank, error, word
  real, volatile :: residual

  call mpi_init(error)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, error)
  call mpi_barrier(MPI_COMM_WORLD, error)
  residual = -1 - rank
  residual = sqrt(residual)
  if (rank == 0) then
    call converge(residual)
  else if (command_argument_count() > 0) then
    call mpi_barrier(MPI_COMM_WORLD, error)
  else if (rank == 1) then
    call sleep(1000) ! sleeping
  else
    call mpi_recv(word, 1, MPI_INTEGER, ieor(rank, 1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! receiving
  end if
  call mpi_finalize(error)
contains
  subroutine converge(left)
    real, volatile :: left
    do while (.not. left < 1e-6); left = left / 2; end do ! spinning
  end subroutine
end program
