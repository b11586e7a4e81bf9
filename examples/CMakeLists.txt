# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(ranktap_examples C CXX Fortran)
find_package(MPI REQUIRED)
find_package(ranktap 0.1 REQUIRED)

add_executable(pi pi.c)
add_executable(stencil stencil.cc)
add_executable(ocean ocean.f90)
# Before MPI, it counts MPI calls even without `ranktap run`.
target_link_libraries(pi ranktap::ranktap MPI::MPI_C)
target_link_libraries(stencil ranktap::ranktap MPI::MPI_CXX)
target_link_libraries(ocean ranktap::ranktap MPI::MPI_Fortran)
