"""Makes markers with the module behind cupy.cuda.nvtx. It is loaded alone: the rest needs ROCm 7."""

import nvtx

nvtx.RangePush("épreuve")
nvtx.Mark("halfway")
nvtx.RangePush("inner")
nvtx.RangePop()
nvtx.RangePop()
