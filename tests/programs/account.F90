! Writes formatted records for three seconds.
program account
  use mpi
  implicit none
  integer :: error, unit, i
  double precision :: start
  call MPI_Init(error)
  open(newunit=unit, file='records.txt')
  start = MPI_Wtime()
  do while (MPI_Wtime() - start < 3)
    do i = 1, 100
      write(unit, '(3es24.15)') start / i, start * i, start + i
    end do
  end do
  close(unit)
  call MPI_Finalize(error)
end program
