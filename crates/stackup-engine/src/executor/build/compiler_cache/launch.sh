#!/bin/sh
# Runs a compiler through ccache, without the paths that differ from one build to the next.
# usage: launch.sh COMPILER ARGUMENT...
#
# $STACKUP_DEPENDENCIES has a word PREFIX=LINK for each dependency. The link is in the build directory.

[ -z "${CCACHE_DISABLE-}" ] || exec "$@"
case " $* " in *" -c "*) ;; *) exec "$@" ;; esac

# ccache makes paths in the build directory relative, so a link hides the hash in a dependency's prefix.
for argument; do
  shift
  case $argument in
    -I/*)
      for pair in $STACKUP_DEPENDENCIES; do
        case $argument in "-I${pair%=*}"/*) argument=-I${pair#*=}${argument#"-I${pair%=*}"} ;; esac
      done
      ;;
  esac
  set -- "$@" "$argument"
done

# For a lookup without the preprocessor, ccache hashes the header search paths. It gets them without the build
# directory, and with the compiler's path, because a wrapper such as mpicc adds directories of its own.
export STACKUP_C_INCLUDE_PATH="${C_INCLUDE_PATH-}" STACKUP_CPLUS_INCLUDE_PATH="${CPLUS_INCLUDE_PATH-}"
key=$1 rest=$STACKUP_C_INCLUDE_PATH,$STACKUP_CPLUS_INCLUDE_PATH
while [ "$rest" != "${rest#*"$CCACHE_BASEDIR"}" ]; do
  key=$key${rest%%"$CCACHE_BASEDIR"*} rest=${rest#*"$CCACHE_BASEDIR"}
done
C_INCLUDE_PATH=$key$rest CPLUS_INCLUDE_PATH='' exec "$STACKUP_CCACHE" "$@"
