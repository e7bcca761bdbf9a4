! Operator splitting in Fortran: diffusion along a line of cells, and then their chemistry.
program split
  use, intrinsic :: iso_fortran_env, only: real64
  use covey
  implicit none
  integer, parameter :: n = 100
  real(real64), parameter :: dt = 0.01_real64
  type(covey_integrator) :: chemistry
  real(real64) :: u(0:n + 1, 2), p(n, 1)
  integer :: step, stat

  call chemistry%create("fuel' = -k * fuel * heat; heat' = k * fuel * heat")
  call chemistry%set("solver.rtol", "1e-6")
  u(:, 1) = 1
  u(:, 2) = 0
  u(1, 2) = 0.1_real64
  p = 50
  do step = 0, 99
    u(0, :) = u(1, :)
    u(n + 1, :) = u(n, :)
    u(1:n, :) = u(1:n, :) + 0.25_real64*(u(0:n - 1, :) - 2*u(1:n, :) + u(2:n + 1, :))
    call chemistry%advance(u(1:n, :), p, step*dt, dt, stat)
    if (stat /= covey_ok) error stop chemistry%message
  end do
  print "(a, f7.3)", "in all ", sum(u(1:n, :))
  call chemistry%destroy()
end program
