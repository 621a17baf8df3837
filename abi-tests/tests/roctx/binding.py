"""Makes markers through AMD's Python binding."""

from rocm.bindings import roctx

# Each function returns its result in a tuple.
print(*roctx.roctx_version_major(), *roctx.roctx_version_minor())
print([roctx.roctxRangePushA(b"range")[0] for _ in range(2)])
print([roctx.roctxRangePop()[0] for _ in range(3)])
(identifier,) = roctx.roctxRangeStartA(b"across")
roctx.roctxRangeStop(identifier)
print(identifier, flush=True)
roctx.roctxMarkA(b"python")
