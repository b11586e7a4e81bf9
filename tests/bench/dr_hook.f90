subroutine visit(times) bind(c)
  use yomhook, only: dr_hook, jphook, lhook
  integer, value :: times
  real(kind=jphook) :: handle
  do i = 1, times
    if (lhook) call dr_hook("solve", 0, handle)
    if (lhook) call dr_hook("solve", 1, handle)
  end do
end subroutine
