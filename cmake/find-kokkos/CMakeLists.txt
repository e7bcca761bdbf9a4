# Configures only if CMake finds a Kokkos that covey can use. scripts/common.sh asks this before it supplies one.
cmake_minimum_required(VERSION 3.22)
project(find_kokkos LANGUAGES CXX)
include(../CoveyKokkos.cmake)
