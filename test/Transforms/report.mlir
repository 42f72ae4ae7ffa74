// RUN: devmem-opt %s --devmem-openmp-pipeline=report=%t.json -o %t
// RUN: %python -m json.tool %t.json | FileCheck %s --check-prefix=JSON
// RUN: devmem-opt %s --devmem-memref-pipeline='plan=false report=%t.csv' -o %t
// RUN: FileCheck %s --check-prefix=OFF < %t.csv
// RUN: devmem-opt %s --devmem-cuda-pipeline=report=%t.HTML -o %t
// RUN: FileCheck %s --check-prefix=HTML --implicit-check-not='<b>' < %t.HTML
// RUN: not devmem-opt %s --devmem-openmp-pipeline=report=%t.txt 2>&1 | FileCheck %s --check-prefix=FORMAT
// RUN: not devmem-opt %s --devmem-openmp-pipeline=report=%t.missing/a.csv 2>&1 | FileCheck %s --check-prefix=PATH

// JSON: "name": "inner"
// JSON: "height": 512
// JSON: "peakOp": {
// JSON-NEXT: "name": "func.call"
// JSON: "name": "</script><b>"
// JSON: "firstUser": {
// JSON-NEXT: "name": "linalg.fill"
// JSON: "lastUser": {
// JSON-NEXT: "name": "func.call"
// JSON-NEXT: "location": "{{.*}}report.mlir:{{[0-9]+}}:3"
// JSON: "name": "outer"
// JSON: "name": "arena of @inner"
// JSON: "unplanned"
// JSON: "location": "{{.*}}report.mlir:{{[0-9]+}}:13"
// JSON: "reason": "it is returned to a caller that will free it"
// OFF-COUNT-3: planning is off
// HTML: arena of @inner
// FORMAT: error: option 'report' must name a .json, .csv or .html file
// PATH: error: {{.*}}missing/a.csv

func.func private @use(memref<64xf32>, memref<64xf32>)
func.func private @inner() {
  %a = memref.alloc() : memref<64xf32> loc("</script><b>")
  %b = memref.alloc() : memref<64xf32>
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%a : memref<64xf32>)
  linalg.fill ins(%zero : f32) outs(%b : memref<64xf32>)
  call @use(%a, %b) : (memref<64xf32>, memref<64xf32>) -> ()
  return
}
func.func @outer() -> memref<64xf32> {
  call @inner() : () -> ()
  %a = memref.alloc() : memref<64xf32>
  %result = memref.alloc() : memref<64xf32>
  call @use(%a, %result) : (memref<64xf32>, memref<64xf32>) -> ()
  return %result : memref<64xf32>
}
