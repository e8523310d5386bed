# Joins mlir-tblgen's pages into the op and pass reference.

function(write_page name title)
  set(page "<!-- Generated from the .td files by `tools/dev docs`. -->\n\n# ${title}\n")
  while(ARGN)
    list(POP_FRONT ARGN heading part)
    file(READ ${GENERATED}/${part} text)
    string(REGEX REPLACE "<!--[^\n]*-->\n" "" text "${text}")
    string(APPEND page "\n## ${heading}\n${text}")
  endwhile()
  string(REGEX REPLACE "\n\n\n+" "\n\n" page "${page}")
  file(WRITE ${OUTPUT}/${name} "${page}")
endfunction()

write_page(ops.md "Op reference"
  "The tile dialect" Dialect/Tile/TileOps.md
  "The rvv dialect" Dialect/RVV/RVVOps.md)
write_page(passes.md "Pass reference"
  "Transformations" Transforms/Passes.md
  "Differentiation" Transforms/AutoDiff/Passes.md
  "Conversions" Conversion/Passes.md)
