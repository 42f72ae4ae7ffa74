! Conjugate gradients for a tridiagonal matrix, in subroutines.
module solver
  implicit none
contains
  subroutine multiply(diagonal, x, y)
    real(8), intent(in) :: diagonal(:), x(:)
    real(8), intent(out) :: y(:)
    integer :: i, n
    n = size(x)
    !$omp target teams distribute parallel do
    do i = 1, n
      y(i) = diagonal(i) * x(i)
      if (i > 1) y(i) = y(i) - x(i - 1)
      if (i < n) y(i) = y(i) - x(i + 1)
    end do
  end subroutine

  real(8) function dot(x, y)
    real(8), intent(in) :: x(:), y(:)
    real(8) :: total
    integer :: i
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
    dot = total
  end function

  ! y = a * x + b * y
  subroutine combine(n, a, x, b, y)
    integer, intent(in) :: n
    real(8), intent(in) :: a, x(n), b
    real(8), intent(inout) :: y(n)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, n
      y(i) = a * x(i) + b * y(i)
    end do
  end subroutine

  subroutine solve(diagonal, b, x, iterations)
    real(8), intent(in) :: diagonal(:), b(:)
    real(8), allocatable, intent(out) :: x(:)
    integer, intent(out) :: iterations
    real(8), allocatable :: r(:), p(:), q(:)
    real(8) :: alpha, old, new
    integer :: i, n
    n = size(b)
    allocate (x(n), r(n), p(n), q(n))
    !twin target data map(to: diagonal, b) map(from: x) map(alloc: r, p, q)
    !$omp target teams distribute parallel do
    do i = 1, n
      x(i) = 0
      r(i) = b(i)
      p(i) = b(i)
    end do
    old = dot(r, r)
    do iterations = 1, 1000
      call multiply(diagonal, p, q)
      alpha = old / dot(p, q)
      call combine(n, alpha, p, 1d0, x)
      call combine(n, -alpha, q, 1d0, r)
      new = dot(r, r)
      if (new < 1d-12) exit
      call combine(n, 1d0, r, new / old, p)
      old = new
    end do
    !twin end target data
  end subroutine
end module

program cg
  use solver
  implicit none
  integer, parameter :: n = 50000
  real(8), allocatable :: diagonal(:), b(:), x(:)
  integer :: i, iterations
  diagonal = [(2.5d0 + mod(i, 3), i = 1, n)]
  b = [(sin(real(i, 8)), i = 1, n)]
  call solve(diagonal, b, x, iterations)
  print *, iterations, sum(x), maxval(x)
end program
