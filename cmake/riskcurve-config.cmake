include(CMakeFindDependencyMacro)
find_dependency(Eigen3 3.4 NO_MODULE)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

# riskcurve_add_plugin(mine mine.cpp) makes libmine.so, for `riskcurve --plugin`.
function(riskcurve_add_plugin name)
  set(RISKCURVE_ARCH native CACHE STRING "The CPU to build plug-ins for, as -march takes it")
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE riskcurve::riskcurve)
  # Hidden, so that the plug-in keeps its own copy of each inline function, built for its own CPU level.
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE -O2 -march=${RISKCURVE_ARCH} -fno-math-errno -ffp-contract=fast -fopenmp-simd)
endfunction()
