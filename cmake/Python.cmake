find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS simulators/python/module.cpp simulators/python/callbacks.cpp)
target_link_libraries(_native PRIVATE riskcurve_library)
# The older kind of search path, which the libraries that it loads inherit.
target_link_options(_native PRIVATE -Wl,--disable-new-dtags)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib LIBRARY_OUTPUT_DIRECTORY python/riskcurve)

# With PYTHONPATH set to this folder, the package works without being installed.
file(GLOB python_files CONFIGURE_DEPENDS simulators/python/riskcurve/*.py)
foreach(file IN LISTS python_files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} python/riskcurve/${name} COPYONLY)
endforeach()

# The wheel carries the library, and all that it needs beyond the C and C++ runtimes.
install(TARGETS _native LIBRARY DESTINATION riskcurve COMPONENT python EXCLUDE_FROM_ALL)
install_riskcurve_libraries(riskcurve/lib COMPONENT python EXCLUDE_FROM_ALL)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES $<TARGET_FILE:riskcurve_library> RESOLVED_DEPENDENCIES_VAR needed
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|stdc\\+\\+|gcc_s)\\.so")
  foreach(library IN LISTS needed)
    file(REAL_PATH ${library} real)
    cmake_path(GET library FILENAME name)
    file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/riskcurve/lib RENAME ${name} TYPE FILE)
  endforeach()
]] COMPONENT python EXCLUDE_FROM_ALL)
