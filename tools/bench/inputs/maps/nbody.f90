! Steps of an n-body system, whose accelerations are an automatic array.
subroutine advance(n, steps, mass, position, velocity)
  implicit none
  integer, intent(in) :: n, steps
  real, intent(in) :: mass(n)
  real, intent(inout) :: position(3, n), velocity(3, n)
  real :: acceleration(3, n), dx, dy, dz, pull, ax, ay, az
  real, parameter :: dt = 0.01
  integer :: i, j, k, step
  !twin target data map(to: mass) map(tofrom: position, velocity) map(alloc: acceleration)
  do step = 1, steps
    !$omp target teams distribute parallel do private(dx, dy, dz, pull, ax, ay, az)
    do i = 1, n
      ax = 0
      ay = 0
      az = 0
      do j = 1, n
        dx = position(1, j) - position(1, i)
        dy = position(2, j) - position(2, i)
        dz = position(3, j) - position(3, i)
        pull = mass(j) / sqrt(dx * dx + dy * dy + dz * dz + 0.01)**3
        ax = ax + pull * dx
        ay = ay + pull * dy
        az = az + pull * dz
      end do
      acceleration(1, i) = ax
      acceleration(2, i) = ay
      acceleration(3, i) = az
    end do
    !$omp target teams distribute parallel do collapse(2)
    do i = 1, n
      do k = 1, 3
        velocity(k, i) = velocity(k, i) + dt * acceleration(k, i)
        position(k, i) = position(k, i) + dt * velocity(k, i)
      end do
    end do
  end do
  !twin end target data
end subroutine

program nbody
  implicit none
  integer, parameter :: n = 400
  real :: mass(n), position(3, n), velocity(3, n)
  integer :: i
  do i = 1, n
    mass(i) = 1.0 / n
    position(:, i) = [sin(1.0 * i), cos(2.0 * i), sin(3.0 * i)]
  end do
  velocity = 0
  call advance(n, 20, mass, position, velocity)
  print *, sum(position), sum(velocity**2)
end program
