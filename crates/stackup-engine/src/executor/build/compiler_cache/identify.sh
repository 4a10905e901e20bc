#!/bin/sh
# Prints what decides a compiler's output, besides its arguments and its input. ccache hashes this text.
# usage: identify.sh COMPILER CONTEXT
"$1" --version || exit
case ${1##*/} in
  gcc | gcc-[0-9]* | g++ | g++-[0-9]*) ;;
  *)
    # Any other compiler may be a wrapper that adds flags of its own.
    echo "$2"
    env | grep -E '^(HIPCC_|HCC_|HIP_PLATFORM=|HIP_COMPILE|NVCC_|OMPI_C|MPICH_C|CCC_OVERRIDE_OPTIONS=)' | sort
    ;;
esac
