"""numba's compiler, without the work that our code does not need."""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import PreLowerStripPhis

# For parts of Python that compiled code here never uses, such as closures and comprehensions.
_IDLE = {
    "WithLifting",
    "InlineClosureLikes",
    "InlineInlinables",
    "MakeFunctionToJitFunction",
    "RewriteSemanticConstants",
    "RewriteDynamicRaises",
    "DeadBranchPrune",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "InlineOverloads",
    "NopythonRewrites",
}


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [one for one in manager.passes if one[0].__name__ not in _IDLE]
        manager.add_pass_after(_FromTheStart, PreLowerStripPhis)
        manager.finalize()
        return [manager]


class InlinePipeline(Pipeline):
    """For a function that is only ever inlined. Its caller is optimised with it, and only once."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _Fragment(state.targetctx.codegen(), function.__qualname__)
        # numba files a function under its machine code, so any new built-in has to stand in.
        result = super().compile_extra(function)._replace(entry_point=object().__dir__)
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [state.library])
        return result


class _Fragment(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=False, analysis_only=False)
class _FromTheStart(FunctionPass):
    """A computed index never counts from the end, so no code is needed to ask whether it does."""

    _name = "trefliki_from_the_start"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            is_computed = isinstance(node, ir.SetItem) or vars(node).get("op") == "getitem"
            if is_computed and isinstance(call.args[0], types.Array):
                array, index, *value = call.args
                del state.calltypes[node]
                state.calltypes[node] = call.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(one) for one in index])
    return types.uintp if isinstance(index, types.Integer) else index
