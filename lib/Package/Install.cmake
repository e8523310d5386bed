# What `cmake --install` and `cpack` take: the manual, every header, and every
# target that went through tile_export.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tile)

foreach(component Kernels Libraries)
  get_property(targets GLOBAL PROPERTY TILE_EXPORTED_${component})
  set_property(TARGET ${targets} APPEND PROPERTY INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  install(TARGETS ${targets} EXPORT Tile${component}Targets
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT Tile${component}Targets NAMESPACE Tile:: DESTINATION ${package})
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.inc
  PATTERN CMakeFiles EXCLUDE)

set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/tile-compiler)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${manual})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${manual}
  REGEX "/docs/(CMakeLists\\.txt|Reference\\.cmake)$" EXCLUDE)

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TileConfig.cmake.in
  ${PROJECT_BINARY_DIR}/package/TileConfig.cmake INSTALL_DESTINATION ${package}
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/TileConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/TileAddKernel.cmake
  ${PROJECT_BINARY_DIR}/package/TileConfig.cmake
  ${PROJECT_BINARY_DIR}/package/TileConfigVersion.cmake DESTINATION ${package})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME tile-compiler)
  set(CPACK_PACKAGE_CONTACT Tile)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MLIR compiler for dense tile kernels")
  set(CPACK_PACKAGE_DESCRIPTION
    "Tools, libraries and CMake package of Tile, whose kernels give the same\nbits on every target.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${LLVM_LIBRARY_DIR})
  # These are named because dpkg-shlibdeps may credit a library to the package of
  # a symbolic link to it.
  set(llvm ${LLVM_VERSION_MAJOR})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm${llvm}, libmlir-${llvm}")
  # Only Tile's libraries need the CMake packages of LLVM and MLIR, which insist on
  # finding their tools too.
  set(development "libmlir-${llvm}-dev, llvm-${llvm}, llvm-${llvm}-dev, mlir-${llvm}-tools")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "gcc-riscv64-linux-gnu, libc6-dev-riscv64-cross, gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, qemu-user, ${development}")
  include(CPack)
endif()
