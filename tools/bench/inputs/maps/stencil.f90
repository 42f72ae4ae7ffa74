! The heat equation on a ring, in a module's arrays, with output at every tenth step.
module field
  implicit none
  real, allocatable :: heat(:), flux(:)
contains
  subroutine create(n)
    integer, intent(in) :: n
    integer :: i
    allocate (heat(n), flux(n))
    do i = 1, n
      heat(i) = mod(i, 100)
    end do
  end subroutine

  subroutine advance(n)
    integer, intent(in) :: n
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, n
      flux(i) = 0.25 * (heat(mod(i, n) + 1) - heat(i))
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      heat(i) = heat(i) + flux(i) - flux(mod(i + n - 2, n) + 1)
    end do
  end subroutine

  subroutine report(step)
    integer, intent(in) :: step
    real :: energy
    integer :: i
    energy = 0
    do i = 1, size(heat)
      energy = energy + heat(i)**2
    end do
    print *, step, energy, maxval(heat)
  end subroutine
end module

program stencil
  use field
  implicit none
  integer, parameter :: n = 100000
  integer :: step
  call create(n)
  !twin target data map(to: heat) map(alloc: flux)
  do step = 1, 50
    call advance(n)
    if (mod(step, 10) == 0) then
      !twin target update from(heat)
      call report(step)
    end if
  end do
  !twin end target data
end program
