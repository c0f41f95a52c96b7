include(CMakePackageConfigHelpers)

file(RELATIVE_PATH from_bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET riskcurve APPEND PROPERTY INSTALL_RPATH $ORIGIN/${from_bin_to_lib})
install(TARGETS riskcurve COMPONENT riskcurve)
install_riskcurve_libraries(${CMAKE_INSTALL_LIBDIR} COMPONENT riskcurve)

set_target_properties(riskcurve_library PROPERTIES EXPORT_NAME riskcurve)
install(TARGETS riskcurve_library riskcurve_headers EXPORT riskcurve LIBRARY COMPONENT riskcurve)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/riskcurve)
install(EXPORT riskcurve NAMESPACE riskcurve:: FILE targets.cmake DESTINATION ${package_folder} COMPONENT riskcurve)
write_basic_package_version_file(riskcurve-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/riskcurve-config.cmake ${PROJECT_BINARY_DIR}/riskcurve-config-version.cmake
        DESTINATION ${package_folder} COMPONENT riskcurve)
install(DIRECTORY core simulators DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/riskcurve COMPONENT riskcurve
        FILES_MATCHING PATTERN *.hpp PATTERN cli EXCLUDE PATTERN python EXCLUDE)

install(FILES docs/riskcurve.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT riskcurve)
install(FILES simulators/cli/completion.bash RENAME riskcurve
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT riskcurve)
install(DIRECTORY docs configs TYPE DOC COMPONENT riskcurve)
install(FILES README.md TYPE DOC COMPONENT riskcurve)
install(FILES LICENSE RENAME copyright TYPE DOC COMPONENT riskcurve)

# A package built for this CPU alone would crash on an older one.
if(RISKCURVE_PORTABLE)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The riskcurve authors")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR})
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, libeigen3-dev")
  set(CPACK_PACKAGE_DESCRIPTION "Simulates, compares and regression-tests risk curves, each value with a standard error.")
  include(CPack)
endif()
