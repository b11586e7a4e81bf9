# find_package(ranktap) gives the target ranktap::ranktap, for C, C++ and gfortran.

if(NOT TARGET ranktap::ranktap)
  get_filename_component(_ranktap_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(ranktap::ranktap SHARED IMPORTED)
  set_target_properties(ranktap::ranktap PROPERTIES
    IMPORTED_LOCATION "${_ranktap_prefix}/lib/libranktap.so"
    IMPORTED_SONAME libranktap.so
    INTERFACE_INCLUDE_DIRECTORIES "${_ranktap_prefix}/include;${_ranktap_prefix}/lib/ranktap/gfortran"
    INTERFACE_LINK_LIBRARIES "${_ranktap_prefix}/lib/libranktap_fortran.a"
    # The library has every MPI symbol that a program uses, so --as-needed would drop MPI itself.
    INTERFACE_LINK_OPTIONS "LINKER:--no-as-needed")
  # For another Fortran compiler, add this to your sources.
  set(ranktap_FORTRAN_SOURCE "${_ranktap_prefix}/share/ranktap/fortran/ranktap.F90")
  unset(_ranktap_prefix)
endif()
