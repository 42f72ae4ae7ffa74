"""Prints a program with a parallel loop for each kind of reduction."""

FLOATS = ["addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"]
INTEGERS = ["addi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
cases = [(kind, f"%r = arith.{op} %a, %b : {kind}") for op in FLOATS for kind in ["f32", "f64"]]
cases += [
    (kind, f"%r = arith.{op} %a, %b : {kind}")
    for op in INTEGERS
    for kind in ["i1", "i8", "i24", "i32", "i64", "index"]
]
for kind, compare, predicates in [("f32", "cmpf", ["olt", "ogt"]), ("i32", "cmpi", ["slt", "ugt"])]:
    for predicate in predicates:
        select = f"%r = arith.select %p, %a, %b : {kind}"
        cases.append((kind, f"%p = arith.{compare} {predicate}, %a, %b : {kind}\n{select}"))
cases.append(("i32", "%r = arith.addi %b, %a : i32"))
cases.append(("i64", ""))
cases.append(("i32", "%r = arith.addi %a, %b overflow<nsw> : i32"))
cases.append(("f32", "%r = arith.addf %a, %b fastmath<fast> : f32"))
cases.append(("i32", "%s = arith.addi %a, %b : i32\n%r = arith.addi %s, %one : i32"))

# The values are from -7 to -2, so that no sum or product of floats is rounded.
print("""func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %one = arith.constant 1 : i32""")
for i, (kind, combiner) in enumerate(cases):
    convert = "%x = arith.index_cast %w : i128 to index"
    if kind != "index":
        convert = f"%x = arith.{'sitofp' if kind[0] == 'f' else 'trunci'} %w : i128 to {kind}"
    start = {"f32": "-4.0", "f64": "-4.0", "i1": "1"}.get(kind, "-4")
    result = "%r" if combiner else "%b"
    reduce = f"^bb0(%a: {kind}, %b: {kind}):\n{combiner}\nscf.reduce.return {result} : {kind}"
    print(f"""
  %start{i} = arith.constant {start} : {kind}
  %outer{i}:2 = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%start{i}, %one)
      -> ({kind}, i32) {{
    %inner = scf.parallel (%j) = (%c0) to (%c3) step (%c1) init (%start{i}) -> {kind} {{
      %k = affine.apply affine_map<(i, j) -> (3 * i + j - 7)>(%i, %j)
      %w = arith.index_cast %k : index to i128
      {convert}
      scf.reduce(%x : {kind}) {{ {reduce} }}
    }}
    scf.reduce(%inner, %one : {kind}, i32) {{ {reduce} }}, {{
    ^bb0(%a: i32, %b: i32):
      %r = arith.addi %a, %b : i32
      scf.reduce.return %r : i32
    }}
  }}
  vector.print %outer{i}#0 : {kind}
  vector.print %outer{i}#1 : i32""")
for op in ["addf", "mulf", "maximumf", "minimumf"]:
    print(f"""
  %{op} = affine.parallel (%i) = (1) to (5) reduce ("{op}") -> f32 {{
    %w = arith.index_cast %i : index to i32
    %x = arith.sitofp %w : i32 to f32
    affine.yield %x : f32
  }}
  vector.print %{op} : f32""")
print("  return\n}")
