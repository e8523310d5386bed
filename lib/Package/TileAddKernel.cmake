# tile_add_kernel(<name> SOURCE <file.mlir> [TARGET rvv|nvvm|host|neon|reference]
#                 [NAME <function>] [NUMERICS upstream|tile]
#                 [THREADS [<count>]] [OPTIONS <tile-compile flag>...])
#
# Makes the static library <name>; linking it also gives the header <name>.h.
# TARGET defaults to rvv for RISC-V, to neon for AArch64, and otherwise to host.
function(tile_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "SOURCE;TARGET;NAME;NUMERICS;THREADS" "OPTIONS")
  if(DEFINED ARG_THREADS OR THREADS IN_LIST ARG_KEYWORDS_MISSING_VALUES)
    list(REMOVE_ITEM ARG_KEYWORDS_MISSING_VALUES THREADS)
    list(APPEND ARG_OPTIONS --threads=${ARG_THREADS})
  endif()
  set(call "tile_add_kernel(${name})")
  if(NOT ARG_SOURCE OR ARG_UNPARSED_ARGUMENTS OR ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call} takes SOURCE <file> [TARGET <target>] "
      "[NAME <function>] [NUMERICS <numerics>] [THREADS [<count>]] [OPTIONS <flag>...]")
  endif()
  if(DEFINED ARG_NAME)
    list(APPEND ARG_OPTIONS --name=${ARG_NAME})
  endif()
  if(DEFINED ARG_NUMERICS)
    if(NOT ARG_NUMERICS MATCHES "^(upstream|tile)$")
      message(FATAL_ERROR "${call}: NUMERICS is upstream or tile, not '${ARG_NUMERICS}'")
    endif()
    list(APPEND ARG_OPTIONS --numerics=${ARG_NUMERICS})
  endif()
  if(NOT ARG_TARGET)
    set(ARG_TARGET host)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "riscv64")
      set(ARG_TARGET rvv)
    elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
      set(ARG_TARGET neon)
    endif()
  endif()
  if(NOT ARG_TARGET MATCHES "^(rvv|nvvm|host|neon|reference)$")
    message(FATAL_ERROR "${call}: TARGET is rvv, nvvm, host, neon or reference, "
      "not '${ARG_TARGET}'")
  endif()
  if(NOT ARG_TARGET MATCHES "^(rvv|neon)$" AND
     NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    message(FATAL_ERROR "${call}: TARGET ${ARG_TARGET} makes code for this "
      "${CMAKE_HOST_SYSTEM_PROCESSOR} machine, but the build is for '${CMAKE_SYSTEM_PROCESSOR}'")
  endif()

  set(compiler "${TILE_COMPILE}")
  if(NOT compiler)
    get_target_property(installed Tile::tile-compile IMPORTED)
    if(CMAKE_CROSSCOMPILING AND NOT installed)
      message(FATAL_ERROR "${call}: set TILE_COMPILE to a tile-compile that runs on this machine")
    endif()
    set(compiler $<TARGET_FILE:Tile::tile-compile>)
  endif()

  get_filename_component(source "${ARG_SOURCE}" ABSOLUTE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.tile)
  file(MAKE_DIRECTORY ${folder})
  set(compile ${compiler} ${source} --target=${ARG_TARGET} ${ARG_OPTIONS})
  add_custom_command(OUTPUT ${folder}/${name}.o ${folder}/${name}.h
    COMMAND ${compile} --emit=obj -o ${folder}/${name}.o
    COMMAND ${compile} --emit=header -o ${folder}/${name}.h
    DEPENDS ${source} ${compiler}
    COMMENT "Compiling the kernels of ${name} for ${ARG_TARGET}" VERBATIM)

  add_library(${name} STATIC ${folder}/${name}.o ${folder}/${name}.h)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(C IN_LIST languages)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${name} INTERFACE m)
  # Before glibc 2.34, libc does not hold the threads.
  if(ARG_OPTIONS MATCHES "-threads")
    target_link_libraries(${name} INTERFACE pthread)
  endif()
  if(ARG_TARGET STREQUAL "nvvm")
    target_link_libraries(${name} INTERFACE Tile::Runtime)
  endif()
endfunction()
