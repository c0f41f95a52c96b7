find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)

# The rest ship no CMake package, or none that every distribution has.
add_library(riskcurve_dependencies INTERFACE)
target_link_libraries(riskcurve_dependencies INTERFACE TBB::tbb Boost::headers fmt::fmt nlohmann_json::nlohmann_json
                                                       tomlplusplus::tomlplusplus Threads::Threads Iconv::Iconv
                                                       ${CMAKE_DL_LIBS})

function(require_header name header)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN} REQUIRED)
  target_include_directories(riskcurve_dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

function(require_library name header)
  require_header(${name} ${header})
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(riskcurve_dependencies INTERFACE ${${name}_LIBRARY})
endfunction()

require_header(pcg pcg_random.hpp HINTS $ENV{CONDA_PREFIX}/lib/R/library/dqrng/include)
require_library(muparser muParser.h)
require_library(xxhash xxhash.h)
require_library(nlopt nlopt.h)
