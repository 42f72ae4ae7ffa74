// The planner takes what fit did from an attribute, and puts it in the report.

// RUN: devmem-opt %s --devmem-memref-pipeline=report=%t.json | not grep fit_summary
// RUN: devmem-opt %s --devmem-memref-pipeline | not grep fit_summary
// RUN: %python -m json.tool --compact %t.json | FileCheck %s
// RUN: devmem-opt %s --devmem-memref-pipeline=report=%t.html -o %t
// RUN: FileCheck %s --check-prefix=HTML --implicit-check-not='<b>' < %t.html

// A body that is split off its function is not reported a second time.
// RUN: devmem-opt %s --devmem-memref-pipeline='ownership=infer report=%t.json' | grep @step_body
// RUN: %python -m json.tool --compact %t.json | FileCheck %s

// CHECK:      "fits":[{"function":"step","budget":600,"chosen":1,"points":[
// CHECK-SAME: {"peak":1024,"extraIterations":0,"extraBytesMoved":0,"method":"unchanged"},
// CHECK-SAME: {"peak":512,"extraIterations":0.125,"extraBytesMoved":0.25,"method":"</script><b>"}],
// CHECK-SAME: "recomputed":[{"name":"linalg.exp","location":"a.py:1:2","size":256,"runs":2}],
// CHECK-SAME: "chunked":[{"firstLocation":"a.py:3:4","lastLocation":"a.py:5:6","ops":3,"chunks":8}]}]}
// HTML: "fits": [
func.func @step(%x: memref<64xf32>) -> (memref<64xf32>, memref<64xf32>) attributes {devmem.fit_summary = {
    function = "step", budget = 600, chosen = 1,
    points = [{peak = 1024, iterations = 0.0, moved = 0.0, method = "unchanged"},
              {peak = 512, iterations = 0.125, moved = 0.25, method = "</script><b>"}],
    repeats = [{op = "linalg.exp", at = loc("a.py":1:2), bytes = 256, runs = 2}],
    loops = [{first = loc("a.py":3:4), last = loc("a.py":5:6), ops = 3, chunks = 8}]}} {
  %y = memref.alloc() : memref<64xf32>
  linalg.exp ins(%x : memref<64xf32>) outs(%y : memref<64xf32>)
  return %y, %x : memref<64xf32>, memref<64xf32>
}
func.func @caller(%x: memref<64xf32>) {
  %y:2 = call @step(%x) : (memref<64xf32>) -> (memref<64xf32>, memref<64xf32>)
  return
}

// Malformed summaries are dropped.
func.func @unit() attributes {devmem.fit_summary} { return }
func.func @no_points() attributes {devmem.fit_summary = {function = "no_points", chosen = 0}} { return }
func.func @types() attributes {devmem.fit_summary = {function = "types", chosen = 0,
    points = [1, {peak = 1.0, iterations = 0, moved = "", method = 3}], loops = 4}} { return }
func.func @numbers() attributes {devmem.fit_summary = {function = "numbers", chosen = 0,
    points = [{peak = 99999999999999999999999 : i128, iterations = 0x7FC00000 : f32, moved = 0.0, method = ""}]}} {
  return
}
