foreach(dialect Tile RVV)
  set(stem Dialect/${dialect}/${dialect})
  string(TOLOWER ${dialect} name)
  tile_tablegen(${stem}Ops.td ${stem}Dialect.h.inc -gen-dialect-decls -dialect=${name})
  tile_tablegen(${stem}Ops.td ${stem}Dialect.cpp.inc -gen-dialect-defs -dialect=${name})
  tile_tablegen(${stem}Ops.td ${stem}Ops.h.inc -gen-op-decls)
  tile_tablegen(${stem}Ops.td ${stem}Ops.cpp.inc -gen-op-defs)
  tile_tablegen(${stem}Ops.td ${stem}Ops.md -gen-op-doc)
endforeach()

foreach(group Transforms Transforms/AutoDiff Conversion)
  cmake_path(GET group FILENAME name)
  tile_tablegen(${group}/Passes.td ${group}/Passes.h.inc
    -gen-pass-decls -name Tile${name})
  tile_tablegen(${group}/Passes.td ${group}/Passes.md -gen-pass-doc)
endforeach()

set(stem Transforms/AutoDiff/Differentiable)
tile_tablegen(${stem}.td ${stem}.h.inc -gen-op-interface-decls)
tile_tablegen(${stem}.td ${stem}.cpp.inc -gen-op-interface-defs)

add_custom_target(TileGenerated DEPENDS ${TILE_GENERATED})
