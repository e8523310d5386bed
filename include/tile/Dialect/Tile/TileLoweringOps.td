// Ops that the compiler makes on the way from tiles to loops.

#ifndef TILE_DIALECT_TILE_TILELOWERINGOPS_TD
#define TILE_DIALECT_TILE_TILELOWERINGOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/ViewLikeInterface.td"
include "tile/Dialect/Tile/TileBase.td"

def Tile_Array : AnyTypeOf<[AnyRankedTensor, AnyMemRef]>;

def Tile_FusedOp : Tile_Op<"fused", [
    AttrSizedOperandSegments, DestinationStyleOpInterface, NoTerminator,
    SingleBlock, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "A reduction whose accumulators stay in registers";
  let description = [{
    Made by lowering. The body is three `linalg.generic` ops over the same
    parallel loops: one starts the accumulators, one reduces into them, and the
    epilogue reads the finished values and writes the outputs. The block's
    arguments name the operands, as memrefs also while those are tensors. Those
    that follow are the accumulators, which never get a buffer.

    The reduction runs in loop order. With `lanes` it runs in the lane order:
    every lane starts from the first op's values, and a combiner puts the lanes
    together. The combiner is two more ops before the epilogue. One writes the
    identity, from which the lanes that gather the blocks' results start. The
    other has a higher lane's accumulators as its inputs, and a lower lane's as
    its outputs. Without these two ops the combiner adds, from zero, and the
    step must then add a term to each accumulator.

    ```mlir
    #row = affine_map<(m) -> (m)>
    func.func @row_sums(%a: memref<?x?xf32>, %r: memref<?xf32>) {
      %zero = arith.constant 0.0 : f32
      tile.fused lanes ins(%a : memref<?x?xf32>) outs(%r : memref<?xf32>) {
      ^bb0(%in: memref<?x?xf32>, %out: memref<?xf32>, %acc: memref<?xf32>):
        linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]}
            outs(%acc : memref<?xf32>) {
        ^bb0(%unused: f32):
          linalg.yield %zero : f32
        }
        linalg.generic {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>],
                        iterator_types = ["parallel", "reduction"]}
            ins(%in : memref<?x?xf32>) outs(%acc : memref<?xf32>) {
        ^bb0(%x: f32, %sum: f32):
          %next = arith.addf %sum, %x : f32
          linalg.yield %next : f32
        }
        linalg.generic {indexing_maps = [#row, #row], iterator_types = ["parallel"]}
            ins(%acc : memref<?xf32>) outs(%out : memref<?xf32>) {
        ^bb0(%sum: f32, %unused: f32):
          linalg.yield %sum : f32
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Array>:$inputs,
                       Variadic<Tile_Array>:$outputs, UnitAttr:$lanes);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`lanes` $lanes^)? (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` $region attr-dict
    (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
    Block::BlockArgListType getAccumulators() {
      return getBody()->getArguments().drop_front(getNumOperands());
    }
    BlockArgument getAccumulator() { return getAccumulators().front(); }
    bool hasCombiner() { return getBody()->getOperations().size() == 5; }
  }];
  let hasRegionVerifier = 1;
}

def Tile_RequireOp : Tile_Op<"require", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless an op's precondition holds";
  let description = [{
    Made by lowering. Unlike `cf.assert`, the check may move ahead of earlier
    writes. `tile-run` prints the two extents, if any, after the message.

    ```mlir
    func.func @check(%m: index, %n: index) {
      %same = arith.cmpi eq, %m, %n : index
      tile.require %same, "the lengths differ" (%m, %n)
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<Index>:$extents);
  let assemblyFormat = "$condition `,` $message (` ` `(` $extents^ `)`)? attr-dict";
  let hasVerifier = 1;
}

def Tile_TensorCoreStepOp : Tile_Op<"tensor_core_step", [Pure, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "The step of a matmul that has the arithmetic of tensor cores";
  let description = [{
    Made by lowering under `--tensor-cores`. It is the whole step of a `tile.fused`
    with one reduction loop, and says that the products are added in groups, as
    that [family](numerics.md#tensor-cores) adds them.

    ```mlir
    func.func @product(%a: memref<16xf16>, %b: memref<16xf16>, %r: memref<f32>) {
      %zero = arith.constant 0.0 : f32
      tile.fused ins(%a, %b : memref<16xf16>, memref<16xf16>) outs(%r : memref<f32>) {
      ^bb0(%x: memref<16xf16>, %y: memref<16xf16>, %out: memref<f32>, %acc: memref<f32>):
        linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []}
            outs(%acc : memref<f32>) {
        ^bb0(%unused: f32):
          linalg.yield %zero : f32
        }
        linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
                        iterator_types = ["reduction"]}
            ins(%x, %y : memref<16xf16>, memref<16xf16>) outs(%acc : memref<f32>) {
        ^bb0(%lhs: f16, %rhs: f16, %sum: f32):
          %next = tile.tensor_core_step "hopper" %lhs, %rhs, %sum : f16
          linalg.yield %next : f32
        }
        linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
            ins(%acc : memref<f32>) outs(%out : memref<f32>) {
        ^bb0(%sum: f32, %unused: f32):
          linalg.yield %sum : f32
        }
      }
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$family, AnyTypeOf<[F16, BF16]>:$lhs,
                       AnyTypeOf<[F16, BF16]>:$rhs, F32:$sum);
  let results = (outs F32:$result);
  let assemblyFormat = "$family $lhs `,` $rhs `,` $sum attr-dict `:` type($lhs)";
  let hasVerifier = 1;
}

def Tile_ScanOp : Tile_Op<"scan", [
    DestinationStyleOpInterface, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A cumulative sum into a given array";
  let description = [{
    Made from `tile.cumsum` for the back ends that vectorize it, and has its order. It takes tensors or buffers.

    ```mlir
    func.func @running(%x: memref<4x?xf32>, %sums: memref<4x?xf32>) {
      tile.scan %x into %sums axis 1 : memref<4x?xf32>, memref<4x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins Tile_Array:$input, Tile_Array:$output, I64Attr:$axis);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{
    $input `into` $output `axis` $axis attr-dict `:` type($input) `,` type($output)
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    bool isAlongRows() { return getAxis() + 1 == cast<ShapedType>(getInput().getType()).getShape().size(); }
  }];
  let hasVerifier = 1;
}

def Tile_ErrorCodeOp : Tile_Op<"error_code", [NoMemoryEffect]> {
  let summary = "The code that a call returns for a message";
  let description = [{
    Made for a check in a GPU kernel, which leaves the code in a status record.
    With `extents`, the check leaves two of those too.

    ```mlir
    func.func @code() -> i64 {
      %code = tile.error_code "the lengths differ" extents
      return %code : i64
    }
    ```
  }];
  let arguments = (ins StrAttr:$message, UnitAttr:$extents);
  let results = (outs I64:$code);
  let assemblyFormat = "$message (`extents` $extents^)? attr-dict";
}

def Tile_ReadStatusOp : Tile_Op<"read_status", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Fails the call if one of its GPU kernels has failed";
  let description = [{
    It waits for the stream, and reads an error code and two extents from the device.
    The caller may put off the one that is `last`.

    ```mlir
    func.func @end(%status: memref<3xindex>) {
      tile.read_status %status last : memref<3xindex>
      return
    }
    ```
  }];
  let arguments = (ins MemRefRankOf<[Index], [1]>:$status, UnitAttr:$last);
  let assemblyFormat = "$status (`last` $last^)? attr-dict `:` type($status)";
  let hasVerifier = 1;
}

def Tile_WindowOp : Tile_Op<"window", [Pure, ViewLikeOpInterface]> {
  let summary = "A view of a buffer that may hang over its edges";
  let description = [{
    Made by bufferizing `tile.load` and `tile.store`. Outside the buffer, reads
    give zero and writes are dropped. Only `linalg.generic`, `tile.fused` and
    `memref.copy` may use the result.

    ```mlir
    func.func @read(%m: memref<?xf32>, %i: index, %t: memref<16xf32>) {
      %w = tile.window %m[%i] : memref<?xf32> -> memref<16xf32>
      memref.copy %w, %t : memref<16xf32> to memref<16xf32>
      return
    }
    ```
  }];
  let arguments = (ins Tile_StoredBuffer:$buffer, Variadic<Index>:$offsets);
  let results = (outs Tile_StoredBuffer:$view);
  let assemblyFormat = [{
    $buffer `[` $offsets `]` attr-dict `:` type($buffer) `->` type($view)
  }];
  let extraClassDeclaration = [{
    Value getViewSource() { return getBuffer(); }
  }];
  let hasVerifier = 1;
}

def Tile_ScratchOp : Tile_Op<"scratch"> {
  let summary = "A temporary buffer that the call frees when it returns";
  let description = [{
    Made by memory planning. Each slot is one heap block that only grows, so an
    op in a loop allocates once. The op ends the life of the slot's previous
    buffer, and fails the call if memory runs out.

    ```mlir
    func.func @temporary(%n: index) {
      %t = tile.scratch slot 0 (%n) : memref<?x4xf32>
      return
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<65535>]>:$slot,
                       Variadic<Index>:$extents);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "`slot` $slot ` ` `(` $extents `)` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def Tile_ExternalCallOp : Tile_Op<"external_call",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a function that the program is linked with";
  let description = [{
    Made from a `func.call` of a function that is only declared. Its buffers all
    have ranks: `unranked` lists those that the callee takes without one, and
    `written` those that it may write. With `descriptors`, a buffer is passed as
    a pointer to its descriptor, and otherwise as that descriptor's fields.

    ```mlir
    func.func @show(%m: memref<?xf32>) {
      tile.external_call "_mlir_ciface_printMemrefF32"(%m) unranked [0] written [] descriptors
          : (memref<?xf32>) -> ()
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$callee,
                       Variadic<AnyTypeOf<[AnyStridedMemRef, AnyFloat, AnySignlessInteger, Index]>>:$arguments,
                       DenseI64ArrayAttr:$unranked, DenseI64ArrayAttr:$written,
                       UnitAttr:$descriptors);
  let results = (outs Optional<AnyTypeOf<[AnyFloat, AnySignlessInteger, Index]>>:$result);
  let assemblyFormat = [{
    $callee `(` $arguments `)` `unranked` $unranked `written` $written
    (`descriptors` $descriptors^)? attr-dict `:` functional-type($arguments, results)
  }];
  let hasVerifier = 1;
}

#endif // TILE_DIALECT_TILE_TILELOWERINGOPS_TD
