"""Uses the `roctx` module as AMD's manual shows."""

import threading

import roctx

scopes = roctx.context_decorators


@scopes.RoctxRange("decorated")
def fail(message):
    """Keeps its docstring."""
    raise KeyError(message)


@scopes.RoctxProfiler()
def selected():
    with scopes.RoctxRange("outer") as depth, scopes.RoctxRange():
        assert depth == 0
        assert roctx.rangePush("größe \udcff") == 1
        assert roctx.rangePop() == 1
        try:
            fail("passes through")
        except KeyError:
            roctx.mark(b"caught")
    assert roctx.rangePop() == -1

    other = threading.Thread(target=roctx.rangeStop, args=[roctx.rangeStart("across")])
    other.start()
    other.join()


assert fail.__doc__ == "Keeps its docstring."
assert roctx.getThreadId() == threading.get_native_id()
assert roctx.nameOsThread("main") == roctx.nameHipDevice("first") == 0
assert roctx.mark(None) is roctx.rangeStop(roctx.rangeStart(None)) is None
try:
    roctx.rangePush(7)
    raise AssertionError("a number was taken for an address")
except TypeError:
    pass

roctx.mark("before")
selected()
roctx.mark("after")
print(roctx.version_info["version"])
