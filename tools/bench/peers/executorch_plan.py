"""Prints the arena that ExecuTorch plans for a model of export_torch.py, in bytes.

As for devmem, the model's input and output are its caller's.
"""

import sys

import export_torch
import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass

with torch.no_grad():
    model = export_torch.MODELS[sys.argv[1]]()
    program = to_edge(torch.export.export(model.module.eval(), (model.inputs[0],)))
planner = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
planned = program.to_executorch(ExecutorchBackendConfig(memory_planning_pass=planner))
print(sum(planned.executorch_program.execution_plan[0].non_const_buffer_sizes))
