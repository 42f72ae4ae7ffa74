"""Prints the bytes of storage that TVM plans for one call of a model of export_torch.py."""

import sys
from typing import Any

import export_torch
import torch
import tvm
from tvm import relax
from tvm.relax.backend.cpu_generic import pipeline
from tvm.relax.frontend.torch import from_exported_program


def plan(name: str) -> Any:
    """The default CPU pipeline, with its fusion and constant folding, up to memory planning."""
    model = export_torch.MODELS[name]()
    program = torch.export.export(
        model.module.eval(), (model.inputs[0],), dynamic_shapes=model.dynamic_shapes()
    )
    module = from_exported_program(program, unwrap_unit_return_tuple=True)
    # With this bound, TVM would plan for the greatest length.
    module["main"] = module["main"].without_attr("tir_var_upper_bound")
    with tvm.target.Target("llvm") as target:
        passes = [
            relax.transform.DecomposeOpsForInference(),
            *pipeline.library_dispatch_passes(target),
            *pipeline.legalize_passes(target),
            *pipeline.dataflow_lower_passes(target),
            relax.transform.StaticPlanBlockMemory(),
            relax.transform.LowerAllocTensor(),
        ]
        return tvm.transform.Sequential(passes)(module)["main"]


def evaluate(size: Any, length: int) -> int:
    if isinstance(size, tvm.tirx.IntImm):
        return int(size.value)
    if isinstance(size, tvm.tirx.Mul):
        return evaluate(size.a, length) * evaluate(size.b, length)
    if isinstance(size, tvm.tirx.Var):
        return length
    sys.exit(f"this size is not a product: {size}")


def main() -> None:
    name, length = sys.argv[1:]
    with torch.no_grad():
        function = plan(name)
    allocate = tvm.ir.Op.get("relax.memory.alloc_storage")
    values = [binding.value for block in function.body.blocks for binding in block.bindings]
    calls = [value for value in values if isinstance(value, tvm.ir.Call) and value.op == allocate]
    print(sum(evaluate(call.args[0].values[0], int(length)) for call in calls))


if __name__ == "__main__":
    main()
