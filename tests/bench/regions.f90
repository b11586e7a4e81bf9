subroutine visit_by_name(times) bind(c)
  use ranktap
  integer, value :: times
  do i = 1, times
    call ranktap_begin("solve")
    call ranktap_end("solve")
  end do
end subroutine

subroutine visit_by_handle(times) bind(c)
  use ranktap
  integer, value :: times
  type(ranktap_name), save :: solve
  logical, save :: is_known = .false.
  if (.not. is_known) solve = ranktap_intern("solve")
  is_known = .true.
  do i = 1, times
    call ranktap_begin(solve)
    call ranktap_end(solve)
  end do
end subroutine
