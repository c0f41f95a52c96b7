find_package(doctest REQUIRED)
find_path(rapidcheck_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(rapidcheck_LIBRARY rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS *.cpp core/*.cpp simulators/*.cpp)
add_executable(unit_tests ${unit_sources} fuzz/readers.cpp)
target_link_libraries(unit_tests PRIVATE riskcurve_library riskcurve_dependencies doctest::doctest ${rapidcheck_LIBRARY})
target_include_directories(unit_tests SYSTEM PRIVATE ${rapidcheck_INCLUDE_DIR})
target_compile_definitions(unit_tests PRIVATE RISKCURVE_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_tests PRIVATE -O1 -fopenmp-simd -march=${RISKCURVE_ARCH})
target_precompile_headers(unit_tests PRIVATE <Eigen/Core> <fmt/format.h> <filesystem> <functional> <map>)

foreach(source IN LISTS unit_sources)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  if(name MATCHES "^(.*)_test.cpp$")
    add_test(NAME ${CMAKE_MATCH_1} COMMAND unit_tests --source-file=*/${name})
    set_tests_properties(${CMAKE_MATCH_1} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=30")
  endif()
endforeach()

add_executable(time_library benchmarks/library.cpp)
target_link_libraries(time_library PRIVATE riskcurve_library)

# These drive the program, the Python package and other programs from outside.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/test_*.py python/test_*.py system/test_*.py)
if(NOT RISKCURVE_PYTHON)
  list(FILTER scripts EXCLUDE REGEX "^python/")
endif()
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "test_(.*)\\.py" "\\1" name ${script})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -rs ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "(^|\n)[0-9]+ skipped"
                       ENVIRONMENT "RISKCURVE_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()

if(RISKCURVE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  target_compile_options(riskcurve_simulators PRIVATE -fsanitize=fuzzer-no-link)  # in core it would cost too much time
  add_executable(fuzz_readers fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE riskcurve_library)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
