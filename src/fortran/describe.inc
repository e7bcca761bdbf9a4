! The body of a function that describes its argument `a`, of any rank, in `array`. Fortran does not
! tell an array's strides, so they are the distances between neighbours.
type(c_ptr) :: next(4)
integer :: n(4), axis

array%type = type_of_a
array%rank = rank(a)
if (rank(a) < 1 .or. rank(a) > 4) return
array%extents(:rank(a)) = shape(a, c_int64_t)
if (size(a, kind=c_int64_t) == 0) return
n = int(min(array%extents, 2_c_int64_t))
select rank (a)
rank (1)
  array%data = c_loc(a(1))
  next(:1) = [c_loc(a(n(1)))]
rank (2)
  array%data = c_loc(a(1, 1))
  next(:2) = [c_loc(a(n(1), 1)), c_loc(a(1, n(2)))]
rank (3)
  array%data = c_loc(a(1, 1, 1))
  next(:3) = [c_loc(a(n(1), 1, 1)), c_loc(a(1, n(2), 1)), c_loc(a(1, 1, n(3)))]
rank (4)
  array%data = c_loc(a(1, 1, 1, 1))
  next = [c_loc(a(n(1), 1, 1, 1)), c_loc(a(1, n(2), 1, 1)), c_loc(a(1, 1, n(3), 1)), c_loc(a(1, 1, 1, n(4)))]
end select
do axis = 1, rank(a)
  array%strides(axis) = (transfer(next(axis), 0_c_intptr_t) - transfer(array%data, 0_c_intptr_t))/(storage_size(a)/8)
end do
