"""Makes markers with the module behind cupy.cuda.nvtx. It is loaded alone: the rest needs ROCm 7."""

import sys

sys.path.insert(0, sys.argv[1])

import nvtx  # noqa: E402

nvtx.RangePush("épreuve")
nvtx.Mark("halfway")
nvtx.RangePush("inner")
nvtx.RangePop()
nvtx.RangePop()
