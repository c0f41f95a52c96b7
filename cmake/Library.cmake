# The library is core/ and simulators/, less the two thin front ends. Every .cpp file in those rooms is part of it.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
file(GLOB simulator_sources CONFIGURE_DEPENDS simulators/study/*.cpp simulators/store/*.cpp simulators/analysis/*.cpp
     simulators/report/*.cpp)

# What the library and all that includes its headers must agree on. Without a common alignment, memory from one CPU
# level is freed wrongly by another.
add_library(riskcurve_headers INTERFACE)
target_include_directories(riskcurve_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/riskcurve>)
target_compile_features(riskcurve_headers INTERFACE cxx_std_20)
target_compile_definitions(riskcurve_headers INTERFACE EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=16
                                                       RISKCURVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(riskcurve_headers INTERFACE Eigen3::Eigen)

function(add_riskcurve_objects name arch)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${name} PRIVATE riskcurve_headers riskcurve_dependencies)
  target_compile_options(${name} PRIVATE -march=${arch} -O2 -fno-math-errno -ffp-contract=fast -fopenmp-simd
                                         $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition -funswitch-loops -fschedule-insns -fsched-pressure --param=sra-max-scalarization-size-Ospeed=1024 -fvect-cost-model=dynamic>)
  # Where the library is built several times over, or slowly, each folder is one unit, which takes a third of the time.
  if(RISKCURVE_PORTABLE OR RISKCURVE_SANITIZE)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS ARGN)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endif()
  target_precompile_headers(${name} PRIVATE <Eigen/Core> <fmt/format.h> <algorithm> <functional> <map> <memory> <mutex> <optional>)
endfunction()

function(add_riskcurve_library name arch)
  add_riskcurve_objects(${name}_core ${arch} ${core_sources})
  add_library(${name} SHARED $<TARGET_OBJECTS:${name}_core> $<TARGET_OBJECTS:riskcurve_simulators>)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME riskcurve SOVERSION ${PROJECT_VERSION})
  target_link_libraries(${name} PUBLIC riskcurve_headers PRIVATE $<BUILD_INTERFACE:riskcurve_dependencies>)
  # Or a program's baseline copy of an Eigen kernel would replace the library's own.
  target_link_options(${name} PRIVATE -Wl,-Bsymbolic-functions)
endfunction()

if(RISKCURVE_PORTABLE)
  set(RISKCURVE_ARCH x86-64)
endif()
add_riskcurve_objects(riskcurve_simulators ${RISKCURVE_ARCH} ${simulator_sources})
add_riskcurve_library(riskcurve_library ${RISKCURVE_ARCH})

# The loader takes the best level that the CPU has from glibc-hwcaps/.
if(RISKCURVE_PORTABLE)
  set(riskcurve_levels x86-64-v3 x86-64-v4)
endif()
foreach(level IN LISTS riskcurve_levels)
  add_riskcurve_library(riskcurve_${level} ${level})
  set_target_properties(riskcurve_${level} PROPERTIES LIBRARY_OUTPUT_DIRECTORY glibc-hwcaps/${level})
endforeach()

function(install_riskcurve_libraries folder)
  foreach(level library ${riskcurve_levels})
    set(place ${folder}/glibc-hwcaps/${level})
    if(level STREQUAL library)
      set(place ${folder})
    endif()
    install(TARGETS riskcurve_${level} LIBRARY DESTINATION ${place} ${ARGN} NAMELINK_SKIP)
  endforeach()
endfunction()
