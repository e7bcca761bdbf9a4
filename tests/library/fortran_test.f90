program fortran_test
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use covey
  implicit none
  character(*), parameter :: decay = "a' = -k * a; b' = k * a"
  type(covey_integrator) :: chemistry, restarted
  type(covey_advance_report) :: report
  real(real64) :: grid(0:6, 0:4, 2), by_cell(2, 5, 3), copy(2, 5, 3), k(5, 3, 1), square(2, 2), one(2)
  real(real32) :: small(4, 2)
  logical :: mask(5, 3)
  integer :: i, stat

  call open_decay(chemistry)
  call expect(chemistry%state_count() == 2 .and. chemistry%state_name(2) == "b", "the states' names")
  call expect(chemistry%parameter_count() == 1 .and. chemistry%parameter_name(1) == "k", "the parameters' names")
  k = reshape([(0.1_real64*i, i=1, 15)], shape(k))
  grid = -7
  grid(1:5, 1:3, 1) = 1
  grid(1:5, 1:3, 2) = 0
  call chemistry%advance(grid(1:5, 1:3, :), k, 0.0_real64, 1.0_real64, stat, report=report)
  call expect(stat == covey_ok .and. report%cells == 15, "a call on a section")
  call expect(all(abs(grid(1:5, 1:3, 1) - exp(-k(:, :, 1))) < 1e-8_real64), "its results")
  call expect(count(grid < -6) == 2*(35 - 15), "its ghost cells")

  call open_decay(restarted)
  by_cell(1, :, :) = 1
  by_cell(2, :, :) = 0
  call restarted%advance(by_cell, k, 0.0_real64, 1.0_real64)
  call expect(all(by_cell(2, :, :) == grid(1:5, 1:3, 2)), "the other order of the axes")

  call open_decay(restarted)
  call restarted%set_step_sizes(chemistry%step_sizes())
  copy = by_cell
  call restarted%advance(copy, k, 1.0_real64, 1.0_real64)
  call chemistry%advance(by_cell, k, 1.0_real64, 1.0_real64)
  call expect(all(copy == by_cell), "a restart")

  mask = .true.
  mask(2, 3) = .false.
  k(4, 1, 1) = -1e4_real64
  call chemistry%advance(by_cell, k, 2.0_real64, 1.0_real64, stat, mask=mask, report=report)
  call expect(stat == covey_cells_failed .and. report%failed == 1, "a failure")
  call expect(findloc(chemistry%statuses() /= covey_finished, .true., 1) == 4, "its cell")
  call expect(count(copy(1, :, :) == by_cell(1, :, :)) == 2 .and. copy(1, 2, 3) == by_cell(1, 2, 3), "the mask")

  call chemistry%advance(by_cell, k, 3.0_real64, 1.0_real64, stat, mask=transpose(mask))
  call expect(index(chemistry%message, "(2, 5, 3), p (5, 3, 1), the mask (3, 5)") > 0, "shapes in Fortran's order")
  call chemistry%set_constant("K", 2.0_real64, stat)
  call expect(stat == covey_bad_input, "a misspelt constant")

  square = 1
  call chemistry%set_constant("k", 2.0_real64)
  call chemistry%advance(square, t=0.0_real64, dt=1.0_real64, stat=stat)
  call expect(stat == covey_bad_input .and. index(chemistry%message, "states_first") > 0, "an ambiguous array")
  call chemistry%advance(square, t=0.0_real64, dt=1.0_real64, states_first=.false.)
  call expect(all(abs(square(:, 1) - exp(-2.0_real64)) < 1e-8_real64), "the same, made clear")
  one = 1
  call chemistry%advance(one, [2.0_real64], 0.0_real64, 1.0_real64)
  call expect(all(one == square(1, :)), "one cell")

  small = 1
  call chemistry%advance(small, t=0.0, dt=1.0, stat=stat)
  call expect(stat == covey_bad_input .and. index(chemistry%message, "float64") > 0, "another precision")
  call chemistry%set("solver.rtol", "1e-5")
  call chemistry%set("solver.precision", "float32")
  call chemistry%advance(small(4:1:-1, :), t=0.0, dt=1.0)
  call expect(all(abs(small(:, 1) - exp(-2.0)) < 1e-4), "float32, backwards through memory")

  call take_expressions_and_components()

  call chemistry%create("x' = (", stat)
  call expect(stat == covey_bad_input, "bad equations")
  call chemistry%destroy()
  call restarted%destroy()
  deallocate (chemistry%message)

contains

  ! A compiler hands these over as temporary arrays, with bounds of its own.
  subroutine take_expressions_and_components()
    type :: cell
      real(real64) :: y(2)
    end type
    type(covey_integrator) :: own
    type(cell), allocatable :: cells(:, :)
    real(real64), allocatable :: rates(:, :)
    real(real64) :: states(6, 1)
    integer :: k

    rates = reshape([(real(k, real64), k=1, 6)], [6, 1])
    call own%create("a' = -k * a")
    call own%set("solver.rtol", "1e-9")
    states = 1
    call own%advance(states, 2*rates, 0.0_real64, 0.1_real64, mask=rates(:, 1) > 2)
    call expect(all(abs(states - merge(exp(-0.2_real64*rates), 1.0_real64, rates > 2)) < 1e-8_real64), "expressions")
    allocate (cells(6, 1))
    cells%y(1) = 1
    cells%y(2) = 5
    call own%advance(cells%y(1), rates, 0.0_real64, 0.1_real64)
    call expect(all(abs(cells%y(1) - exp(-0.1_real64*rates)) < 1e-8_real64) .and. all(cells%y(2) == 5), "a component")
    call own%destroy()
  end subroutine

  subroutine open_decay(integrator)
    type(covey_integrator), intent(inout) :: integrator

    call integrator%create(decay)
    call integrator%set("solver.method", "tsit5")
    call integrator%set("solver.rtol", "1e-9")
    call integrator%set("solver.atol", "1e-12")
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop "failed: "//what
  end subroutine

end program
