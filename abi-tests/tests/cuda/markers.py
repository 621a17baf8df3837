import nvtx

with nvtx.annotate("epoch"):
    with nvtx.annotate("load", domain="data", color="red"):
        nvtx.mark("loaded", domain="data")
    nvtx.end_range(nvtx.start_range("request"))
