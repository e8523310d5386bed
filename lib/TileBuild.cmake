# How Tile's own targets are generated and compiled.

set(TILE_WARNINGS -Wall -Wextra -Wno-unused-parameter
    $<$<BOOL:${TILE_WERROR}>:-Werror>)

# Debian ships one shared library each; other builds have only components.
if(TARGET MLIR AND TARGET LLVM)
  set(TILE_UPSTREAM_LIBS MLIR LLVM)
else()
  llvm_map_components_to_libnames(TILE_UPSTREAM_LIBS
    OrcJIT Passes nativecodegen RISCVCodeGen RISCVAsmParser AArch64CodeGen
    AllTargetsAsmParsers NVPTXCodeGen Linker)
  list(APPEND TILE_UPSTREAM_LIBS MLIRRegisterAllDialects MLIRRegisterAllPasses
    MLIRRegisterAllExtensions MLIROptLib MLIRLspServerLib
    MLIRToLLVMIRTranslationRegistration)
endif()

# tile_export(<target> Kernels|Libraries) names TileX or x as Tile::X or Tile::x,
# and puts it in that component of the package.
function(tile_export target component)
  string(REGEX REPLACE "^Tile" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(Tile::${name} ALIAS ${target})
  else()
    add_library(Tile::${name} ALIAS ${target})
  endif()
  set_property(GLOBAL APPEND PROPERTY TILE_EXPORTED_${component} ${target})
endfunction()

# MLIR's targets carry no include paths. TileConfig.cmake fills them in again.
add_library(TileUpstream INTERFACE)
target_include_directories(TileUpstream SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>"
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
target_link_libraries(TileUpstream INTERFACE ${TILE_UPSTREAM_LIBS})
tile_export(TileUpstream Libraries)

# tile_tablegen(<input.td> <output> <mlir-tblgen arguments>...)
# Appends the output, a path in the current binary folder, to TILE_GENERATED.
function(tile_tablegen input output)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(GLOB_RECURSE definitions ${PROJECT_SOURCE_DIR}/include/*.td)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${MLIR_TABLEGEN_EXE} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${input}
            ${includes} -I${PROJECT_SOURCE_DIR}/include
            --write-if-changed -o ${output}
    DEPENDS ${definitions} VERBATIM)
  set(TILE_GENERATED ${TILE_GENERATED} ${output} PARENT_SCOPE)
endfunction()

function(tile_configure_target name)
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_compile_options(${name} PRIVATE ${TILE_WARNINGS} -fno-exceptions
    -fvisibility-inlines-hidden $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(${name} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_link_libraries(${name} PRIVATE TileUpstream)
  add_dependencies(${name} TileGenerated)
endfunction()

# tile_add_library(<name> SOURCES <file>... [LINKS <target>...])
function(tile_add_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  tile_configure_target(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS} TileUpstream)
  tile_export(${name} Libraries)
  if(name STREQUAL "TileDialect")
    target_precompile_headers(${name} PRIVATE
      ${PROJECT_SOURCE_DIR}/lib/Precompiled.h)
  else()
    target_precompile_headers(${name} REUSE_FROM TileDialect)
  endif()
endfunction()

# tile_embed(<file> <output> [<dependency>...]) writes the file's bytes as a
# comma-separated list for an array initializer.
function(tile_embed file output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/lib/Embed.cmake
    DEPENDS ${file} ${ARGN} VERBATIM)
endfunction()

# tile_embed_runtime(<target> <name> <triple>) gives the target <name>.inc: the
# LLVM dialect text of lib/Runtime/Embedded/<name>.c, as for tile_embed.
function(tile_embed_runtime target name triple)
  find_program(TILE_CLANG NAMES clang clang-${LLVM_VERSION_MAJOR}
    HINTS ${LLVM_TOOLS_BINARY_DIR} NAMES_PER_DIR REQUIRED)
  find_program(TILE_MLIR_TRANSLATE mlir-translate HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
  set(folder ${PROJECT_SOURCE_DIR}/lib/Runtime/Embedded)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(GLOB headers ${folder}/*.h ${PROJECT_SOURCE_DIR}/include/tile/Runtime/*.h)
  add_custom_command(OUTPUT ${stem}.mlir
    COMMAND ${TILE_CLANG} --target=${triple} -std=c11 -O1 -fPIC -ffreestanding -nostdlibinc
            -fno-strict-aliasing -fno-finite-loops -fno-unroll-loops ${TILE_WARNINGS}
            -I${PROJECT_SOURCE_DIR}/include -S -emit-llvm ${folder}/${name}.c -o ${stem}.ll
    COMMAND ${TILE_MLIR_TRANSLATE} --import-llvm ${stem}.ll -o ${stem}.mlir
    DEPENDS ${folder}/${name}.c ${headers} COMMAND_EXPAND_LISTS VERBATIM)
  tile_embed(${stem}.mlir ${stem}.inc)
  target_sources(${target} PRIVATE ${stem}.inc)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
