"""Prints a program with more results, and more globals behind a result, than a summary lists."""

COUNT = 40
T = "memref<i32>"
types = ", ".join([T] * COUNT)
marked = ", ".join([f"{T} {{devmem.owned}}"] * COUNT)
print(f"func.func private @wide({types}) -> ({marked}) attributes {{llvm.emit_c_interface}}")
for i in range(12):
    print(f'memref.global "private" @g{i} : {T} = dense<{i}>')
print(f"func.func private @pick(%which: index) -> {T} {{ %r = scf.index_switch %which -> {T}")
for i in range(12):
    print(f"case {i} {{ %g = memref.get_global @g{i} : {T}  scf.yield %g : {T} }}")
print(f"""default {{
  %a = memref.alloc() : {T}
  %k = arith.constant 100 : i32
  memref.store %k, %a[] : {T}
  scf.yield %a : {T}
}}
return %r : {T} }}
func.func @globals() -> i32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c13 = arith.constant 13 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %c13 step %c1 iter_args(%sum = %zero) -> i32 {{
    %m = func.call @pick(%i) : (index) -> {T}
    %v = memref.load %m[] : {T}
    %next = arith.addi %sum, %v : i32
    scf.yield %next : i32
  }}
  return %total : i32
}}
func.func @main() -> i32 {{
  %s0 = arith.constant 0 : i32""")
for i in range(COUNT):
    print(f"%a{i} = memref.alloc() : {T}  %k{i} = arith.constant {i} : i32")
    print(f"memref.store %k{i}, %a{i}[] : {T}")
arguments = ", ".join(f"%a{i}" for i in range(COUNT))
print(f"%r:{COUNT} = call @wide({arguments}) : ({types}) -> ({types})")
for i in range(COUNT):
    print(f"%v{i} = memref.load %r#{i}[] : {T}  %s{i + 1} = arith.addi %s{i}, %v{i} : i32")
print(f"return %s{COUNT} : i32 }}")
