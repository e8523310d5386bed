// C calls @twice through descriptors, and that calls C in the same way.
func.func private @report(tensor<?xf32>) attributes {llvm.emit_c_interface}

func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> attributes {llvm.emit_c_interface} {
  %y = tile.add %x, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  func.call @report(%y) : (tensor<?xf32>) -> ()
  return %y : tensor<?xf32>
}
