"""Waits for PyTorch to be imported, and meanwhile gives way to the user's own `sitecustomize`.

Every Python of the job runs this, so it imports little and its syntax is that of 3.6.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_HOOKS = "rocscope_pytorch"


def _load(name: str) -> "Any":
    """Call stacks leave out the frames that have this for a file."""
    with open(os.path.join(_FOLDER, name + ".py"), "rb") as file:
        code = compile(file.read(), "<rocscope>", "exec")
    module: Any = type(sys)(name)
    module.CODE = code
    sys.modules[name] = module
    exec(code, module.__dict__)  # noqa: S102
    return module


def _hook_pytorch(torch: "Any") -> None:
    # One rocscope may run inside another.
    if _HOOKS not in sys.modules:
        open(os.path.join(_FOLDER, "imported"), "ab").close()
        _load("rocscope_ranges")
        _load(_HOOKS).install(torch)
    if "torch._dynamo.eval_frame" in sys.modules:
        _hide_from_compiler(sys.modules["torch._dynamo.eval_frame"])


def _hide_from_compiler(eval_frame: "Any") -> None:
    """Else all modules would share the wrapper's cache of compiled code, and soon fill it."""
    if _HOOKS in sys.modules:
        codes = [sys.modules[name].CODE for name in (_HOOKS, "rocscope_ranges")]
        for code in codes:
            eval_frame.skip_code(code)
            codes.extend(it for it in code.co_consts if isinstance(it, type(code)))


_AFTER_IMPORT = {
    "torch": _hook_pytorch,
    "torch._dynamo.eval_frame": _hide_from_compiler,
}


class _Loader:
    """Stands in for a module's loader until the module is run."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        try:
            _AFTER_IMPORT[module.__spec__.name](module)
        except Exception as error:  # noqa: BLE001
            print(
                f"rocscope: --pytorch cannot hook this PyTorch: {error!r}",
                file=sys.stderr,
            )


class _Finder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _AFTER_IMPORT:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(
                name, path, target
            )
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)
                return spec
        return None


sys.meta_path.insert(0, _Finder())
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _FOLDER]
# Python itself deals with the error, if there is no other module of this name or that one fails.
del sys.modules[__name__]
__import__(__name__)
