# HDF5, PnetCDF and netCDF, through which two ranks write a file together and read it back.
# shellcheck shell=bash

install netcdf-fortran
proves zlib 1.3.1 distro
proves hdf5 1.14.5 distro 5.2.3
proves pnetcdf 1.12.3 distro 5.2.3
proves netcdf-c 4.9.3 distro 5.2.3
proves netcdf-fortran 4.5.4 distro 5.2.3

with_modules <<'END'
module load rocm netcdf-fortran

h5pcc "$PROGRAMS/parallel-hdf5.c" -o parallel-hdf5
two_ranks ./parallel-hdf5
h5dump ranks.h5 | grep '40, 41'

$(nf-config --fc) $(nf-config --fflags) "$PROGRAMS/parallel-netcdf.f90" -lnetcdff -o parallel-netcdf
two_ranks ./parallel-netcdf >output
grep 'hdf5.nc: 40 41' output
grep 'cdf5.nc: 40 41' output
ncdump -k hdf5.nc | grep -x netCDF-4
ncmpidump cdf5.nc | grep 'v = 40, 41'
END
