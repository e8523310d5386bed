# RUN: %python %s

import re

import kernels

SOURCE = """
!in = tensor<?x?xIN>
!out = tensor<?x?xOUT>
!row = tensor<?xOUT>
func.func @layer(%x: !in, %stored: !in, %bias: !row) -> !out {
  %weights = tile.transpose %stored : !in -> !in
  %product = tile.matmul %x, %weights : !in, !in -> !out
  %biased = tile.add %product, %bias : !out, !row -> !out
  %y = tile.relu %biased : !out -> !out
  return %y : !out
}
func.func @plain_layer(%x: !in, %weights: !in, %bias: !row) -> !out {
  %product = tile.matmul %x, %weights : !in, !in -> !out
  %biased = tile.add %product, %bias : !out, !row -> !out
  %y = tile.relu %biased : !out -> !out
  return %y : !out
}
func.func @row_dots(%a: !in, %b: !in) -> !row {
  %r = tile.dot %a, %b axis 1 : !in, !in -> !row
  return %r : !row
}
func.func @add_row(%a: !in, %b: tensor<?xIN>) -> !in {
  %r = tile.add %a, %b : !in, tensor<?xIN> -> !in
  return %r : !in
}
func.func @rotations(%a: tensor<?x3x3xIN>, %b: tensor<?x3x3xIN>) -> tensor<?x3x3xOUT> {
  %r = tile.matmul %a, %b : tensor<?x3x3xIN>, tensor<?x3x3xIN> -> tensor<?x3x3xOUT>
  return %r : tensor<?x3x3xOUT>
}"""
for operand, result in (("f32", "f32"), ("f64", "f64"), ("bf16", "f32"), ("f16", "f32"), ("i8", "i32")):
    for tuning in ([], ["--mtune=spacemit-x60"], ["--mtune=sifive-x280"]):
        source = SOURCE.replace("IN", operand).replace("OUT", result)
        assembly = kernels.tool("tile-compile", "-", *tuning, source=source)
        assert "macc" in assembly
        assert not re.search(r"\bvs[1248]r\.v", assembly), (operand, tuning)
