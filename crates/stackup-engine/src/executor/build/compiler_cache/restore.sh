#!/bin/sh
# ccache starts each compiler through this script, which restores the variables that launch.sh replaced.
export C_INCLUDE_PATH="$STACKUP_C_INCLUDE_PATH" CPLUS_INCLUDE_PATH="$STACKUP_CPLUS_INCLUDE_PATH"
# The compiler may be a wrapper that calls another one, which must not be looked up again.
CCACHE_DISABLE=1 exec "$@"
