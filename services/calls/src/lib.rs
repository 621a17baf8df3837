//! Tracing of calls into HIP, HSA, RCCL, rocDecode and rocJPEG.
