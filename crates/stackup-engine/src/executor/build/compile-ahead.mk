# Compiles the objects of every directory of an Automake project at once. Automake's own rules enter one
# directory at a time, so they cannot use more jobs than that directory has files.
#
# Make reads this file after a directory's Makefile. Build `ahead.sources` first, then `ahead.objects`.

ahead.self := $(lastword $(MAKEFILE_LIST))
ahead.subdirs := $(addprefix ahead.in/,$(filter-out .,$(SUBDIRS)))

# Automake's variable $2 for the library or program $1.
ahead.variable = $($(subst +,_,$(subst /,_,$(subst -,_,$(subst .,_,$1))))_$2)

ahead.sources: $(BUILT_SOURCES) $(HEADERS)

# A Fortran file can need the modules of another directory.
ifeq ($(FCLINK)$(F77LINK),)
ahead.objects: $(foreach file,$(LTLIBRARIES) $(LIBRARIES) $(PROGRAMS),$(call ahead.variable,$(file),OBJECTS))

# A convenience library can be made now, unless it contains another library of the project.
ahead.objects: $(foreach file,$(noinst_LTLIBRARIES),\
  $(if $(filter %.la %.lo %.a,$(LIBS) $(call ahead.variable,$(file),LIBADD) $(call ahead.variable,$(file),LDFLAGS)),,$(file)))
endif

.PHONY: ahead.sources ahead.objects $(ahead.subdirs)
ahead.sources ahead.objects: $(ahead.subdirs)
$(ahead.subdirs): ahead.in/%:
	@$(MAKE) -C $* -f Makefile -f $(ahead.self) $(MAKECMDGOALS)
