// RUN: tile-run %s --input=random --stats --mtune=sifive-x280 | FileCheck %s

// Five strips of 128 at the X280's VLEN. Each takes 16 cycles to load. The
// arrays hold 50 lines, and the call may touch a few of the stack.
// CHECK: instructions: {{[3-9][0-9]$}}
// CHECK-NEXT: bytes loaded: 2560{{$}}
// CHECK-NEXT: bytes stored: 640{{$}}
// CHECK-NEXT: L1 misses: 5{{[0-4]$}}
// CHECK-NEXT: L2 misses: 5{{[0-4]$}}
// CHECK-NEXT: modelled cycles (sifive-x280): {{[12][0-9][0-9]$}}
func.func @narrow(%x: tensor<640xi32>) -> tensor<640xi8> {
  %r = tile.cast %x : tensor<640xi32> -> tensor<640xi8>
  return %r : tensor<640xi8>
}
