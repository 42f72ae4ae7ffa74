! Jacobi's method for Laplace's equation, until the largest change is small.
program jacobi
  implicit none
  integer, parameter :: n = 128
  real(8), allocatable :: u(:, :), next(:, :)
  real(8) :: change
  integer :: i, j, iteration
  allocate (u(n, n), next(n, n))
  u = 0
  u(:, 1) = 1
  change = 1
  iteration = 0
  !twin target data map(tofrom: u) map(alloc: next)
  do while (change > 2d-3)
    change = 0
    !$omp target teams distribute parallel do collapse(2) reduction(max: change)
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4
        change = max(change, abs(next(i, j) - u(i, j)))
      end do
    end do
    !$omp target teams distribute parallel do collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        u(i, j) = next(i, j)
      end do
    end do
    iteration = iteration + 1
    if (mod(iteration, 50) == 0) print *, iteration, change
  end do
  !twin end target data
  print *, iteration, sum(u)
  deallocate (u, next)
end program
