# Compiles the objects of every directory of an Automake project at once. Automake's own rules enter one
# directory at a time, so they cannot use more jobs than that directory has files.
#
# Make reads this file after a directory's Makefile. Build `ahead.sources` first, and then `ahead.fortran`
# and `ahead.objects` together.

ahead.make := $(MAKE) -f Makefile -f $(lastword $(MAKEFILE_LIST))
ahead.subdirs := $(addprefix ahead.in/,$(filter-out .,$(SUBDIRS)))
.PHONY: ahead.sources ahead.objects ahead.fortran ahead.own $(ahead.subdirs)

# Automake's variable $2 for the library or program $1.
ahead.variable = $($(subst +,_,$(subst /,_,$(subst -,_,$(subst .,_,$1))))_$2)

ahead.sources: $(BUILT_SOURCES) $(HEADERS)
ahead.own: $(foreach file,$(LTLIBRARIES) $(LIBRARIES) $(PROGRAMS),$(call ahead.variable,$(file),OBJECTS))

# A convenience library can be made now, unless it contains another library of the project.
ahead.own: $(foreach file,$(noinst_LTLIBRARIES),\
  $(if $(filter %.la %.lo %.a,$(LIBS) $(call ahead.variable,$(file),LIBADD) $(call ahead.variable,$(file),LDFLAGS)),,$(file)))

ahead.sources ahead.objects: $(ahead.subdirs)
$(ahead.subdirs): ahead.in/%:
	+@$(ahead.make) -C $* $(filter-out ahead.fortran,$(MAKECMDGOALS))

ahead.has_fortran := $(FCLINK)$(F77LINK)
ahead.objects: $(if $(ahead.has_fortran),,ahead.own)

# A Fortran file can need the modules of another directory, so those directories keep Automake's order.
ahead.fortran:
	+@for dir in $(SUBDIRS) $(filter-out $(SUBDIRS),.); do \
	  if [ $$dir != . ]; then $(ahead.make) -C $$dir ahead.fortran; \
	  elif [ -n '$(if $(ahead.has_fortran),yes)' ]; then $(ahead.make) ahead.own; fi; \
	done
