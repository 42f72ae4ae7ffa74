! Usage: reverse LENGTH STEPS
! Each assignment reads its own target backwards, so flang needs a device temporary for it.
subroutine step(n, x, y)
  implicit none
  integer, intent(in) :: n
  integer, intent(inout) :: x(n), y(n)
  !$omp target teams workdistribute
  y = iand(2 * x + y(n:1:-1), 1023)
  x = iand(x(n:1:-1) + y + 1, 1023)
  !$omp end target teams workdistribute
end subroutine

program reverse
  implicit none
  integer, allocatable :: x(:), y(:)
  integer :: n, steps, i
  character(32) :: argument
  call get_command_argument(1, argument)
  read (argument, *) n
  call get_command_argument(2, argument)
  read (argument, *) steps
  x = [(i, i = 1, n)]
  y = 10 * x
  do i = 1, steps
    call step(n, x, y)
  end do
  print '(I0, 1X, I0)', sum(x), sum(y)
end program
