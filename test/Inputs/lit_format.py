"""lit's shell tests, but for those that a patched MLIR cannot lower."""

import lit.formats
import lit.Test

# The build of `tools/dev with assertions` has its own lowering of memref.store, which aborts on
# an i1, also in its mlir-opt. Upstream has no such assertion.
PATCHED_STORE = "Assertion `integralElementType.getWidth() >= 8' failed"


class ShTest(lit.formats.ShTest):
    def execute(self, test, lit_config):
        result = super().execute(test, lit_config)
        if result.code is lit.Test.FAIL and PATCHED_STORE in result.output:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "This MLIR cannot store an i1.")
        return result
