! Fortran's special markers, strings and sections, on three ranks, in the binding that a macro picks.
#ifdef F08
#define HANDLE(kind) type(kind)
#define IERROR
#else
#define HANDLE(kind) integer
#define IERROR , error
#endif

subroutine sum_in_place(total) bind(c)
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#else
  include 'mpif.h'
#endif
  integer :: total, error
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
end subroutine

#ifndef LIBRARY
program bindings
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#else
  include 'mpif.h'
#endif
  interface
    subroutine sum_in_place(total) bind(c)
      integer :: total
    end subroutine
  end interface
  HANDLE(MPI_Request) :: requests(1)
  HANDLE(MPI_Comm) :: copy
  HANDLE(MPI_File) :: file
  integer :: rank, total, error, i, out(60), in(60)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  out = [(i, i = 1, 60)]
  in = 0
  total = rank
  call sum_in_place(total)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy IERROR)
  call MPI_Comm_set_name(copy, 'mine' IERROR)
  do i = 1, 10
    call MPI_Alltoall(out, 2, MPI_INTEGER, in, 2, MPI_INTEGER, copy IERROR)
  end do
  if (rank == 0) call MPI_Send(out(1:20:2), 10, MPI_INTEGER, 1, 0, MPI_COMM_WORLD IERROR)
  if (rank == 1) then
    call MPI_Irecv(in, 60, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE IERROR)
  end if
  call MPI_File_open(MPI_COMM_WORLD, 'a file', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file IERROR)
  call MPI_File_write_all(file, out, 5, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_close(file IERROR)
  call MPI_Comm_free(copy IERROR)
  if (total /= 3 .or. (rank == 1 .and. in(10) /= 19)) error stop
  call MPI_Finalize(error)
end program
#endif
