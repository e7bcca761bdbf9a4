! The body of a function that describes its argument `a`, of any rank, in `array`. Fortran does not
! tell an array's strides, so they are the distances between neighbours.
type(c_ptr) :: next(4)
integer :: f(4), s(4), axis  ! along each axis, the first index and the step to the second

array%type = type_of_a
array%rank = rank(a)
if (rank(a) < 1 .or. rank(a) > 4) return
array%extents(:rank(a)) = shape(a, c_int64_t)
if (size(a, kind=c_int64_t) == 0) return
! The array that a compiler makes of an expression may keep other lower bounds than 1 within `select rank`.
s = int(min(array%extents, 2_c_int64_t)) - 1
select rank (a)
rank (1)
  f(:1) = lbound(a)
  array%data = c_loc(a(f(1)))
  next(:1) = [c_loc(a(f(1) + s(1)))]
rank (2)
  f(:2) = lbound(a)
  array%data = c_loc(a(f(1), f(2)))
  next(:2) = [c_loc(a(f(1) + s(1), f(2))), c_loc(a(f(1), f(2) + s(2)))]
rank (3)
  f(:3) = lbound(a)
  array%data = c_loc(a(f(1), f(2), f(3)))
  next(:3) = [c_loc(a(f(1) + s(1), f(2), f(3))), c_loc(a(f(1), f(2) + s(2), f(3))), c_loc(a(f(1), f(2), f(3) + s(3)))]
rank (4)
  f = lbound(a)
  array%data = c_loc(a(f(1), f(2), f(3), f(4)))
  next = [c_loc(a(f(1) + s(1), f(2), f(3), f(4))), c_loc(a(f(1), f(2) + s(2), f(3), f(4))), &
          c_loc(a(f(1), f(2), f(3) + s(3), f(4))), c_loc(a(f(1), f(2), f(3), f(4) + s(4)))]
end select
do axis = 1, rank(a)
  array%strides(axis) = (transfer(next(axis), 0_c_intptr_t) - transfer(array%data, 0_c_intptr_t))/(storage_size(a)/8)
end do
