! Each function passes its arguments on through the module that `ferry inspect --fortran` has written, by their names.

integer(c_int) function call_axpy(n, y, x, a) bind(c, name="fortran_axpy")
  use, intrinsic :: iso_c_binding
  use axpy_module
  integer(c_size_t), value :: n
  real(c_float) :: y(n), x(n)
  real(c_float), value :: a
  call_axpy = axpy(size=n, a=a, x=x, y=y)
end function

integer(c_int) function call_flip(rows, columns, from, to, from_size, to_size, width) &
    bind(c, name="fortran_flip")
  use, intrinsic :: iso_c_binding
  use flip_module
  integer(c_size_t), value :: rows, columns, from_size, to_size
  real(c_double) :: from(columns, rows), to(rows, columns)
  integer(c_int), value :: width
  call_flip = flip(size_y=rows, size_x=columns, in=from, out=to, in_size=from_size, out_size=to_size, &
                   columns=width)
end function

integer(c_int) function call_drift(n, particles, weights, marks, cells, marks_size, width, step, limit) &
    bind(c, name="fortran_drift")
  use, intrinsic :: iso_c_binding
  use drift_module
  type, bind(c) :: particle
    real(c_double) :: place
    real(c_float) :: speed
    integer(c_int16_t) :: bounces
  end type
  integer(c_size_t), value :: n, marks_size
  type(particle) :: particles(n)
  real(c_float) :: weights(3), marks(marks_size), cells(*)
  integer(c_int), value :: width, limit
  real(c_float), value :: step
  call_drift = drift(size=n, raw=particles, weights=weights, marks=marks, marks_size=marks_size, wind_cells=cells, &
                     wind_width=width, settings_step=step, settings_limit=limit)
end function

integer(c_int) function call_tally(n, values, words, bytes, sums, total, least) bind(c, name="fortran_tally")
  use, intrinsic :: iso_c_binding
  use tally_module
  integer(c_size_t), value :: n
  integer(c_int) :: values(n), least
  integer(c_int64_t) :: words(4)
  integer(c_int8_t) :: bytes(4)
  real(c_double) :: sums(2)
  real(c_float) :: total
  call_tally = tally(size=n, in=values, words=words, bytes=bytes, sums=sums, total=total, least=least)
end function

integer(c_int) function call_tiles(rows, columns, from, to, rounds) bind(c, name="fortran_tiles")
  use, intrinsic :: iso_c_binding
  use tiles_module
  integer(c_size_t), value :: rows, columns
  integer(c_int) :: from(96, columns, rows), to(96, columns, rows)
  integer(c_int), value :: rounds
  call_tiles = tiles(groups_y=rows, groups_x=columns, in=from, out=to, rounds=rounds)
end function

integer(c_int) function call_tiles_of_seven(rows, columns, from, to, rounds) bind(c, name="fortran_tiles_of_seven")
  use, intrinsic :: iso_c_binding
  use tiles_of_seven_module
  integer(c_size_t), value :: rows, columns
  integer(c_int) :: from(96, columns, rows), to(96, columns, rows)
  integer(c_int), value :: rounds
  call_tiles_of_seven = tiles_of_seven(rows, columns, from, to, rounds)
end function

integer(c_int) function call_prefix(groups, width, from, to, odd, sums, total) bind(c, name="fortran_prefix")
  use, intrinsic :: iso_c_binding
  use prefix_module
  integer(c_size_t), value :: groups, width, odd, sums, total
  integer(c_int) :: from(*), to(*)
  call_prefix = prefix(groups=groups, group_size=width, in=from, out=to, odd_size=odd, sums_size=sums, total_size=total)
end function
