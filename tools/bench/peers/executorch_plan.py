"""Prints the arena that ExecuTorch plans for a model of export_torch.py, in bytes.

The first number is by its defaults, and the second without the model's input and output.
"""

import sys

import export_torch
import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass


def plan(model: export_torch.Model, holds_arguments: bool) -> int:
    program = to_edge(torch.export.export(model.module.eval(), (model.inputs[0],)))
    planner = MemoryPlanningPass(
        alloc_graph_input=holds_arguments, alloc_graph_output=holds_arguments
    )
    planned = program.to_executorch(ExecutorchBackendConfig(memory_planning_pass=planner))
    return int(sum(planned.executorch_program.execution_plan[0].non_const_buffer_sizes))


if __name__ == "__main__":
    with torch.no_grad():
        chosen = export_torch.MODELS[sys.argv[1]]()
        print(plan(chosen, holds_arguments=True), plan(chosen, holds_arguments=False))
