# Included by the example's project(). Checks, at its end, that Tile left it alone.
enable_testing()
set(watched CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD
  CMAKE_POSITION_INDEPENDENT_CODE CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_INSTALL_LIBDIR CPACK_GENERATOR)
foreach(name IN LISTS watched)
  set(before_${name} "${${name}}")
endforeach()

function(check_parent)
  foreach(name IN LISTS watched)
    if(NOT "${${name}}" STREQUAL "${before_${name}}")
      message(FATAL_ERROR "Tile changed ${name} to '${${name}}'")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL check_parent)
