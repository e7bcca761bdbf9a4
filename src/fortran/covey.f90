! covey for the cells of a Fortran simulation, over the C interface. docs/guide/simulation.md is its manual.
module covey
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: covey_integrator, covey_advance_report

  ! The values of `stat`. Where that is left out, any but the first stops the program with its message.
  integer, parameter, public :: covey_ok = 0, covey_failed = 1, covey_bad_input = 2, covey_cells_failed = 4
  ! A cell's status.
  integer, parameter, public :: covey_finished = 1, covey_stopped = 2, covey_max_steps = 3, covey_non_finite = 4, &
                                covey_step_underflow = 5, covey_chattering = 6, covey_inconsistent = 7, &
                                covey_unsteady = 8

  integer(c_int), parameter :: covey_host = -1, state_list = 0, parameter_list = 1
  integer(c_int), parameter :: float64 = 0, float32 = 1, int32 = 2

  type, bind(c) :: covey_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0, device = covey_host, rank = 0
    integer(c_int64_t) :: extents(4) = 1, strides(4) = 0
  end type

  type, bind(c) :: covey_advance_report
    integer(c_int64_t) :: cells = 0, steps = 0, rejected = 0, retried = 0, failed = 0, doubtful = 0
    integer(c_int64_t) :: sent = 0, received = 0
    real(c_double) :: seconds = 0
  end type

  type :: covey_integrator
    private
    type(c_ptr) :: plan = c_null_ptr
    integer :: states = 0, parameters = 0
    character(:), allocatable, public :: message  ! why the last call that failed did so
  contains
    procedure :: create, open_deck, destroy
    procedure :: set, set_constant, set_communicator
    procedure :: state_count, parameter_count, state_name, parameter_name
    procedure, private :: advance_float64, advance_float32
    generic :: advance => advance_float64, advance_float32
    procedure :: statuses, global_errors, step_sizes, set_step_sizes
  end type

  interface
    integer(c_int) function covey_create(equations, stops, stop_count, plan) bind(c)
      import
      character(kind=c_char), intent(in) :: equations(*)
      type(c_ptr), value :: stops
      integer(c_int), value :: stop_count
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function covey_open_deck(path, plan) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function covey_set(plan, key, text) bind(c)
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: key(*), text(*)
    end function
    integer(c_int) function covey_constant(plan, name, number) bind(c)
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function
    integer(c_int) function covey_set_communicator(plan, handle) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: handle
    end function
    integer(c_int) function covey_advance(plan, u, p, t, dt, mask, report) bind(c)
      import
      type(c_ptr), value :: plan, p, mask
      type(covey_array), intent(in) :: u
      real(c_double), value :: t, dt
      type(covey_advance_report), intent(inout) :: report
    end function
    integer(c_int) function covey_cell_count(plan, cells) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(out) :: cells
    end function
    integer(c_int) function covey_get_statuses(plan, values, cells) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int8_t), intent(out) :: values(*)
      integer(c_int64_t), value :: cells
    end function
    integer(c_int) function covey_get_global_errors(plan, values, cells) bind(c)
      import
      type(c_ptr), value :: plan
      real(c_double), intent(out) :: values(*)
      integer(c_int64_t), value :: cells
    end function
    integer(c_int) function covey_get_step_sizes(plan, values, cells) bind(c)
      import
      type(c_ptr), value :: plan
      real(c_double), intent(out) :: values(*)
      integer(c_int64_t), value :: cells
    end function
    integer(c_int) function covey_set_step_sizes(plan, values, cells) bind(c)
      import
      type(c_ptr), value :: plan
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: cells
    end function
    subroutine covey_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine
    type(c_ptr) function covey_name(plan, list, position) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: list, position
    end function
    type(c_ptr) function covey_message() bind(c)
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine create(self, equations, stat)
    class(covey_integrator), intent(inout) :: self
    character(*), intent(in) :: equations
    integer, intent(out), optional :: stat

    call self%destroy()
    call check(self, covey_create(c_text(equations), c_null_ptr, 0_c_int, self%plan), stat)
    call count_names(self)
  end subroutine

  subroutine open_deck(self, path, stat)
    class(covey_integrator), intent(inout) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat

    call self%destroy()
    call check(self, covey_open_deck(c_text(path), self%plan), stat)
    call count_names(self)
  end subroutine

  subroutine destroy(self)
    class(covey_integrator), intent(inout) :: self

    call covey_destroy(self%plan)
    self%plan = c_null_ptr
  end subroutine

  subroutine set(self, key, text, stat)
    class(covey_integrator), intent(inout) :: self
    character(*), intent(in) :: key, text
    integer, intent(out), optional :: stat

    call check(self, covey_set(self%plan, c_text(key), c_text(text)), stat)
    call count_names(self)
  end subroutine

  subroutine set_constant(self, name, number, stat)
    class(covey_integrator), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    integer, intent(out), optional :: stat
    character(:), allocatable :: known
    integer :: k

    ! The plan keeps a misspelt name until it is unbound, which this module cannot do. An array's name sets all of it.
    do k = 1, self%parameters
      known = self%parameter_name(k)
      if (known == name .or. index(known, trim(name)//"[") == 1) then
        call check(self, covey_constant(self%plan, c_text(name), number), stat)
        return
      end if
    end do
    call fail(self, covey_bad_input, "the model has no parameter '"//trim(name)//"'", stat)
  end subroutine

  subroutine set_communicator(self, handle, stat)
    class(covey_integrator), intent(inout) :: self
    integer, intent(in) :: handle
    integer, intent(out), optional :: stat

    call check(self, covey_set_communicator(self%plan, int(handle, c_int)), stat)
  end subroutine

  integer function state_count(self)
    class(covey_integrator), intent(in) :: self

    state_count = self%states
  end function

  integer function parameter_count(self)
    class(covey_integrator), intent(in) :: self

    parameter_count = self%parameters
  end function

  function state_name(self, position) result(name)
    class(covey_integrator), intent(in) :: self
    integer, intent(in) :: position
    character(:), allocatable :: name

    name = text_at(covey_name(self%plan, state_list, int(position - 1, c_int)))
  end function

  function parameter_name(self, position) result(name)
    class(covey_integrator), intent(in) :: self
    integer, intent(in) :: position
    character(:), allocatable :: name

    name = text_at(covey_name(self%plan, parameter_list, int(position - 1, c_int)))
  end function

  subroutine advance_float64(self, u, p, t, dt, stat, mask, report, states_first)
    class(covey_integrator), intent(inout) :: self
    real(c_double), target, intent(inout) :: u(..)
    real(c_double), target, intent(in), optional :: p(..)
    real(c_double), intent(in) :: t, dt
    integer, intent(out), optional :: stat
    logical, target, intent(in), optional :: mask(..)
    type(covey_advance_report), intent(out), optional :: report
    logical, intent(in), optional :: states_first
    type(covey_array) :: parameters

    if (present(p)) parameters = array_of_float64(p)
    call advance_arrays(self, array_of_float64(u), parameters, real(t, c_double), real(dt, c_double), stat, mask, &
                        report, states_first)
  end subroutine

  subroutine advance_float32(self, u, p, t, dt, stat, mask, report, states_first)
    class(covey_integrator), intent(inout) :: self
    real(c_float), target, intent(inout) :: u(..)
    real(c_float), target, intent(in), optional :: p(..)
    real(c_float), intent(in) :: t, dt
    integer, intent(out), optional :: stat
    logical, target, intent(in), optional :: mask(..)
    type(covey_advance_report), intent(out), optional :: report
    logical, intent(in), optional :: states_first
    type(covey_array) :: parameters

    if (present(p)) parameters = array_of_float32(p)
    call advance_arrays(self, array_of_float32(u), parameters, real(t, c_double), real(dt, c_double), stat, mask, &
                        report, states_first)
  end subroutine

  subroutine advance_arrays(self, u, p, t, dt, stat, mask, report, states_first)
    class(covey_integrator), intent(inout) :: self
    type(covey_array), intent(in) :: u, p
    real(c_double), intent(in) :: t, dt
    integer, intent(out), optional :: stat
    logical, target, intent(in), optional :: mask(..)
    type(covey_advance_report), intent(out), optional :: report
    logical, intent(in), optional :: states_first
    type(covey_array), target :: parameters, cells
    type(covey_advance_report) :: done
    type(c_ptr) :: given_p, given_mask
    logical :: is_first
    integer(c_int) :: code
    character(:), allocatable :: shapes

    if (.not. c_associated(self%plan)) then
      call fail(self, covey_bad_input, "the integrator has no model; call create or open_deck first", stat)
      return
    end if
    is_first = u%extents(1) == self%states
    if (present(states_first)) then
      is_first = states_first
    else if (fits_both_ways(u, self%states)) then
      call fail(self, covey_bad_input, "the first and the last extent of u are both the number of states; "// &
                "say which axis has them, with states_first=.true. or .false.", stat)
      return
    end if
    given_p = c_null_ptr
    if (p%rank /= 0) then
      parameters = in_c_order(p, merge(is_first, p%extents(1) == self%parameters, fits_both_ways(p, self%parameters)))
      given_p = c_loc(parameters)
    end if
    given_mask = c_null_ptr
    if (present(mask)) then
      cells = in_c_order(array_of_mask(mask), .true.)
      given_mask = c_loc(cells)
    end if
    code = covey_advance(self%plan, in_c_order(u, is_first), given_p, t, dt, given_mask, done)
    if (present(report)) report = done
    if (code == covey_bad_input) then
      ! A message that quotes extents has them turned round, which the caller would not recognise.
      if (index(text_at(covey_message()), "extents") > 0) then
        shapes = "u has the shape "//shape_text(u)
        if (p%rank /= 0) shapes = shapes//", p "//shape_text(p)
        if (present(mask)) shapes = shapes//", the mask "//shape_text(array_of_mask(mask))
        call fail(self, covey_bad_input, shapes//". In C's order, with the states or parameters last, "// &
                  text_at(covey_message()), stat)
        return
      end if
    end if
    call check(self, code, stat)
  end subroutine

  function shape_text(array) result(text)
    type(covey_array), intent(in) :: array
    character(:), allocatable :: text
    character(100) :: extents

    write (extents, "(*(i0, :, ', '))") array%extents(:min(array%rank, size(array%extents)))
    text = "("//trim(extents)//")"
  end function

  ! Whether either end of the array could be its axis of values, and the two would give other results.
  logical function fits_both_ways(array, count)
    type(covey_array), intent(in) :: array
    integer, intent(in) :: count

    fits_both_ways = .false.
    if (array%rank < 2 .or. array%rank > 4 .or. count == 1 .and. array%rank == 2) return
    fits_both_ways = array%extents(1) == count .and. array%extents(array%rank) == count
  end function

  ! C has the axis of values last, and counts cells with the last of their axes fastest.
  type(covey_array) function in_c_order(array, has_values_first) result(turned)
    type(covey_array), intent(in) :: array
    logical, intent(in) :: has_values_first
    integer :: axes

    turned = array
    if (array%rank < 1 .or. array%rank > 4) return
    axes = merge(array%rank, array%rank - 1, has_values_first)
    turned%extents(:axes) = array%extents(axes:1:-1)
    turned%strides(:axes) = array%strides(axes:1:-1)
  end function

  type(covey_array) function array_of_float64(a) result(array)
    real(c_double), target, intent(in) :: a(..)
    integer(c_int), parameter :: type_of_a = float64
    include "describe.inc"
  end function

  type(covey_array) function array_of_float32(a) result(array)
    real(c_float), target, intent(in) :: a(..)
    integer(c_int), parameter :: type_of_a = float32
    include "describe.inc"
  end function

  type(covey_array) function array_of_mask(a) result(array)
    logical, target, intent(in) :: a(..)
    integer(c_int), parameter :: type_of_a = int32
    include "describe.inc"
  end function

  function statuses(self) result(values)
    class(covey_integrator), intent(inout) :: self
    integer(c_int8_t), allocatable :: values(:)

    allocate (values(cell_count(self)))
    call check(self, covey_get_statuses(self%plan, values, size(values, kind=c_int64_t)))
  end function

  function global_errors(self) result(values)
    class(covey_integrator), intent(inout) :: self
    real(c_double), allocatable :: values(:)

    allocate (values(cell_count(self)))
    call check(self, covey_get_global_errors(self%plan, values, size(values, kind=c_int64_t)))
  end function

  function step_sizes(self) result(values)
    class(covey_integrator), intent(inout) :: self
    real(c_double), allocatable :: values(:)

    allocate (values(cell_count(self)))
    call check(self, covey_get_step_sizes(self%plan, values, size(values, kind=c_int64_t)))
  end function

  subroutine set_step_sizes(self, values, stat)
    class(covey_integrator), intent(inout) :: self
    real(c_double), intent(in) :: values(:)
    integer, intent(out), optional :: stat

    call check(self, covey_set_step_sizes(self%plan, values, size(values, kind=c_int64_t)), stat)
  end subroutine

  integer(c_int64_t) function cell_count(self) result(cells)
    class(covey_integrator), intent(inout) :: self

    call check(self, covey_cell_count(self%plan, cells))
  end function

  subroutine count_names(self)
    class(covey_integrator), intent(inout) :: self

    self%states = length_of(self, state_list)
    self%parameters = length_of(self, parameter_list)
  end subroutine

  integer function length_of(self, list) result(length)
    class(covey_integrator), intent(in) :: self
    integer(c_int), intent(in) :: list

    length = 0
    do while (c_associated(covey_name(self%plan, list, int(length, c_int))))
      length = length + 1
    end do
  end function

  subroutine check(self, code, stat)
    class(covey_integrator), intent(inout) :: self
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat

    if (present(stat)) stat = covey_ok
    if (code /= covey_ok) call fail(self, int(code), text_at(covey_message()), stat)
  end subroutine

  subroutine fail(self, code, message, stat)
    class(covey_integrator), intent(inout) :: self
    integer, intent(in) :: code
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat

    self%message = message
    if (.not. present(stat)) error stop "covey: "//message
    stat = code
  end subroutine

  function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text

    c_text = trim(text)//c_null_char
  end function

  ! It is empty for a null address.
  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

end module
