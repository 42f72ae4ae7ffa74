"""Measures what an arena does to LLVM's code for loops, with and without separate-views."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from common import print_table
from planning import Tools, compare_times, find_tools, load_forward, make_argument

SIDE = 512
TILE_SIDES = (8, 16, 64, 128)
# Each computes the tile %b from the tile %a.
KERNELS = {
    "Broadcast": """
      %scales = memref.alloc() : !row
      %first = memref.subview %a[0, 0] [1, $N] [1, 1] : !tile to memref<$Nxf32, strided<[1]>>
      linalg.abs ins(%first : memref<$Nxf32, strided<[1]>>) outs(%scales : !row)
      linalg.elementwise kind=#linalg.elementwise_kind<div> indexing_maps = [#each, #row, #each]
          ins(%a, %scales : !tile, !row) outs(%b : !tile)""",
    "Product": """
      %zero = arith.constant 0.0 : f32
      linalg.fill ins(%zero : f32) outs(%b : !tile)
      linalg.matmul ins(%a, %a : !tile, !tile) outs(%b : !tile)""",
}
PROGRAM = """
!whole = memref<$SIDEx$SIDExf32>
!part = memref<$Nx$Nxf32, strided<[$SIDE, 1], offset: ?>>
!tile = memref<$Nx$Nxf32>
!row = memref<$Nxf32>
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @forward(%x: !whole) -> !whole attributes {llvm.emit_c_interface} {
  %result = memref.alloc() : !whole
  affine.for %i = 0 to $SIDE step $N {
    affine.for %j = 0 to $SIDE step $N {
      %in = memref.subview %x[%i, %j] [$N, $N] [1, 1] : !whole to !part
      %out = memref.subview %result[%i, %j] [$N, $N] [1, 1] : !whole to !part
      %a = memref.alloc() : !tile
      %b = memref.alloc() : !tile
      linalg.add ins(%in, %in : !part, !part) outs(%a : !tile)
      $KERNEL
      linalg.add ins(%a, %b : !tile, !tile) outs(%out : !part)
    }
  }
  return %result : !whole
}"""
CONTENDERS: list[list[str]] = [["--target=stock"], [], ["--pipeline-options=separate-views=false"]]


def measure(tools: Tools, kernel: str, side: int, folder: Path) -> list[object]:
    program = PROGRAM.replace("$KERNEL", KERNELS[kernel])
    program = program.replace("$SIDE", str(SIDE)).replace("$N", str(side))
    descriptor, _data = make_argument([SIDE, SIDE], random.Random(0))
    stock, ratios = compare_times(
        [
            load_forward(tools, program, flags, folder / f"{kernel}{side}-{i}.so", [descriptor])
            for i, flags in enumerate(CONTENDERS)
        ]
    )
    return [kernel, side, f"{1e6 * stock:,.1f}", *(f"{ratio:.2f}" for ratio in ratios)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench tiles", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    tools = find_tools(parser.parse_args().build)
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Kernel", "Tile's side", "Stock, µs", "devmem's ratio", "`separate-views=false`"],
            (measure(tools, name, side, Path(folder)) for name in KERNELS for side in TILE_SIDES),
        )


if __name__ == "__main__":
    main()
