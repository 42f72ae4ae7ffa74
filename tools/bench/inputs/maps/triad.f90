! STREAM's triad, on static arrays that the host has filled.
program triad
  implicit none
  integer, parameter :: n = 200000, repeats = 20
  real(8) :: a(n), b(n), c(n), scalar
  integer :: i, k
  a = 1
  b = 2
  c = [(real(mod(i, 7), 8), i = 1, n)]
  !twin target data map(to: b, c) map(from: a)
  do k = 1, repeats
    scalar = k
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = b(i) + scalar * c(i)
    end do
  end do
  !twin end target data
  print *, sum(a)
end program
