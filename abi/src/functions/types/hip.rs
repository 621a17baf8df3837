//! HIP's types.

use super::*;

c_type! { typedef GLenum = uint }
c_type! { typedef GLuint = uint }
c_type! { typedef hipDevice_t = int }
c_type! { typedef hipDeviceptr_t = *mut void }
c_type! { typedef hipExternalMemory_t = *mut void }
c_type! { typedef hipExternalSemaphore_t = *mut void }
c_type! { typedef hipMipmappedArray_const_t = *const hipMipmappedArray }
c_type! { typedef hipMipmappedArray_t = *mut hipMipmappedArray }

c_type! { handle hipArray_const_t "PK8hipArray" }
c_type! { handle hipArray_t "P8hipArray" }
c_type! { handle hipCtx_t "P9ihipCtx_t" }
c_type! { handle hipDevResourceDesc_t "P21ihipDevResourceDesc_t" }
c_type! { handle hipEvent_t "P11ihipEvent_t" }
c_type! { handle hipExecutionCtx_t "P18ihipExecutionCtx_t" }
c_type! { handle hipFunction_t "P18ihipModuleSymbol_t" }
c_type! { handle hipGraph_t "P9ihipGraph" }
c_type! { handle hipGraphExec_t "P12hipGraphExec" }
c_type! { handle hipGraphicsResource_t "P20_hipGraphicsResource" }
c_type! { handle hipGraphNode_t "P12hipGraphNode" }
c_type! { handle hipHostFn_t "PFvPvE" }
c_type! { handle hipKernel_t "P12ihipKernel_t" }
c_type! { handle hipLibrary_t "P13ihipLibrary_t" }
c_type! { handle hipLinkState_t "P15ihipLinkState_t" }
c_type! { handle hipMemGenericAllocationHandle_t "P30ihipMemGenericAllocationHandle" }
c_type! { handle hipMemPool_t "P19ihipMemPoolHandle_t" }
c_type! { handle hipModule_t "P12ihipModule_t" }
c_type! { handle hipStream_t "P12ihipStream_t" }
c_type! { handle hipStreamCallback_t "PFvP12ihipStream_t10hipError_tPvE" }
c_type! { handle hipSurfaceObject_t "P13__hip_surface" }
c_type! { handle hipTextureObject_t "P13__hip_texture" }
c_type! { handle hipUserObject_t "P13hipUserObject" }

c_type! { opaque hipArrayMemoryRequirements "26hipArrayMemoryRequirements" }
c_type! { opaque hipDevResource "17hipDevResource_st" }
c_type! { opaque hipDevSmResourceGroupParams "30hipDevSmResourceGroupParams_st" }
c_type! { opaque hipGraphicsResource "20_hipGraphicsResource" }

c_type! { enum hipArray_Format "15hipArray_Format" }
c_type! { enum hipChannelFormatKind "20hipChannelFormatKind" }
c_type! { enum hipDeviceAttribute_t "20hipDeviceAttribute_t" }
c_type! { enum hipDeviceP2PAttr "16hipDeviceP2PAttr" }
c_type! { enum hipDevResourceType "18hipDevResourceType" }
c_type! { enum hipDriverEntryPointQueryResult "30hipDriverEntryPointQueryResult" }
c_type! { enum hipDriverProcAddressQueryResult "31hipDriverProcAddressQueryResult" }
c_type! { enum hipError_t "10hipError_t" }
c_type! { enum hipFlushGPUDirectRDMAWritesScope = "enum hipFlushGPUDirectRDMAWritesScope" "32hipFlushGPUDirectRDMAWritesScope" }
c_type! { enum hipFlushGPUDirectRDMAWritesTarget = "enum hipFlushGPUDirectRDMAWritesTarget" "33hipFlushGPUDirectRDMAWritesTarget" }
c_type! { enum hipFuncAttribute "16hipFuncAttribute" }
c_type! { enum hipFuncCache_t "14hipFuncCache_t" }
c_type! { enum hipFunction_attribute "21hipFunction_attribute" }
c_type! { enum hipGLDeviceList "15hipGLDeviceList" }
c_type! { enum hipGraphExecUpdateResult "24hipGraphExecUpdateResult" }
c_type! { enum hipGraphInstantiateResult "25hipGraphInstantiateResult" { 0 "Success", 1 "Error", 2 "InvalidStructure", 3 "NodeOperationNotSupported", 4 "MultipleDevicesNotSupported" } }
c_type! { enum hipGraphMemAttributeType "24hipGraphMemAttributeType" }
c_type! { enum hipGraphNodeType "16hipGraphNodeType" { 0 "Kernel", 1 "Memcpy", 2 "Memset", 3 "Host", 4 "Graph", 5 "Empty", 6 "WaitEvent", 7 "EventRecord", 8 "ExtSemaphoreSignal", 9 "ExtSemaphoreWait", 10 "MemAlloc", 11 "MemFree", 12 "MemcpyFromSymbol", 13 "MemcpyToSymbol", 14 "BatchMemOp", 15 "Count" } }
c_type! { enum hipJitInputType "15hipJitInputType" }
c_type! { enum hipJitOption "12hipJitOption" }
c_type! { enum hipLaunchAttributeID "20hipLaunchAttributeID" }
c_type! { enum hipLibraryOption "18hipLibraryOption_e" }
c_type! { enum hipLimit_t = "enum hipLimit_t" "10hipLimit_t" }
c_type! { enum hipMemAccessFlags "17hipMemAccessFlags" }
c_type! { enum hipMemAllocationGranularity_flags "33hipMemAllocationGranularity_flags" }
c_type! { enum hipMemAllocationHandleType "26hipMemAllocationHandleType" { 0 "None", 1 "PosixFileDescriptor", 2 "Win32", 4 "Win32Kmt" } }
c_type! { enum hipMemAllocationType "20hipMemAllocationType" { 0 "Invalid", 1 "Pinned", 1073741824 "Uncached", 2147483647 "Max" } }
c_type! { enum hipMemcpyKind "13hipMemcpyKind" { 0 "HostToHost", 1 "HostToDevice", 2 "DeviceToHost", 3 "DeviceToDevice", 4 "Default", 1024 "DeviceToDeviceNoCU" } }
c_type! { enum hipMemLocationType "18hipMemLocationType" { 0 "Invalid", 1 "Device", 2 "Host", 3 "HostNuma", 4 "HostNumaCurrent" } }
c_type! { enum hipMemoryAdvise "15hipMemoryAdvise" }
c_type! { enum hipMemPoolAttr "14hipMemPoolAttr" }
c_type! { enum hipMemRangeAttribute "20hipMemRangeAttribute" }
c_type! { enum hipMemRangeHandleType "21hipMemRangeHandleType" }
c_type! { enum hipPointer_attribute "20hipPointer_attribute" }
c_type! { enum hipSharedMemConfig "18hipSharedMemConfig" }
c_type! { enum hipStreamBatchMemOpType "23hipStreamBatchMemOpType" { 1 "WaitValue32", 2 "WriteValue32", 4 "WaitValue64", 5 "WriteValue64", 6 "Barrier", 3 "FlushRemoteWrites" } }
c_type! { enum hipStreamCaptureMode "20hipStreamCaptureMode" }
c_type! { enum hipStreamCaptureStatus "22hipStreamCaptureStatus" }
c_type! { enum hipTextureAddressMode = "enum hipTextureAddressMode" "21hipTextureAddressMode" }
c_type! { enum hipTextureFilterMode = "enum hipTextureFilterMode" "20hipTextureFilterMode" }

c_type! { struct dim3 "4dim3" [u32; 3] { z: uint as 8, y: uint as 4, x: uint as 0 } }
c_type! { struct HIP_ARRAY3D_DESCRIPTOR "22HIP_ARRAY3D_DESCRIPTOR" [u64; 5] { Flags: uint as 32, NumChannels: uint as 28, Format: int as 24, Depth: ulong as 16, Height: ulong as 8, Width: ulong as 0 } }
c_type! { struct HIP_ARRAY_DESCRIPTOR "20HIP_ARRAY_DESCRIPTOR" [u64; 3] { NumChannels: uint as 20, Format: int as 16, Height: ulong as 8, Width: ulong as 0 } }
c_type! { struct HIP_LAUNCH_CONFIG "20HIP_LAUNCH_CONFIG_st" [u64; 7] { gridDimX: uint as 0, gridDimY: uint as 4, gridDimZ: uint as 8, blockDimX: uint as 12, blockDimY: uint as 16, blockDimZ: uint as 20, sharedMemBytes: uint as 24, hStream: *const void as 32, attrs: *const void as 40, numAttrs: uint as 48 } }
c_type! { struct hip_Memcpy2D "12hip_Memcpy2D" [u64; 16] { Height: ulong as 120, WidthInBytes: ulong as 112, dstPitch: ulong as 104, dstArray: *const void as 96, dstDevice: *const void as 88, dstMemoryType: int as 72, dstY: ulong as 64, dstXInBytes: ulong as 56, srcPitch: ulong as 48, srcArray: *const void as 40, srcDevice: *const void as 32, srcMemoryType: int as 16, srcY: ulong as 8, srcXInBytes: ulong as 0 } }
c_type! { struct HIP_MEMCPY3D "12HIP_MEMCPY3D" [u64; 23] { Depth: ulong as 176, Height: ulong as 168, WidthInBytes: ulong as 160, dstHeight: ulong as 152, dstPitch: ulong as 144, dstArray: *const void as 136, dstDevice: *const void as 128, dstMemoryType: int as 112, dstLOD: ulong as 104, dstZ: ulong as 96, dstY: ulong as 88, dstXInBytes: ulong as 80, srcHeight: ulong as 72, srcPitch: ulong as 64, srcArray: *const void as 56, srcDevice: *const void as 48, srcMemoryType: int as 32, srcLOD: ulong as 24, srcZ: ulong as 16, srcY: ulong as 8, srcXInBytes: ulong as 0 } }
c_type! { struct HIP_RESOURCE_DESC "20HIP_RESOURCE_DESC_st" [u64; 18] { flags: uint as 136, resType: int as 0 } }
c_type! { struct HIP_RESOURCE_VIEW_DESC "25HIP_RESOURCE_VIEW_DESC_st" [u64; 14] { reserved: zero as 0, lastLayer: uint as 44, firstLayer: uint as 40, lastMipmapLevel: uint as 36, firstMipmapLevel: uint as 32, depth: ulong as 24, height: ulong as 16, width: ulong as 8, format: int as 0 } }
c_type! { struct HIP_TEXTURE_DESC "19HIP_TEXTURE_DESC_st" [u32; 26] { reserved: zero as 0, borderColor: [float; 4] as 40, maxMipmapLevelClamp: float as 36, minMipmapLevelClamp: float as 32, mipmapLevelBias: float as 28, mipmapFilterMode: int as 24, maxAnisotropy: uint as 20, flags: uint as 16, filterMode: int as 12, addressMode: [int; 3] as 0 } }
c_type! { struct hipArrayMapInfo "15hipArrayMapInfo" [u64; 19] { reserved: zero as 0, flags: uint as 140, deviceBitMask: uint as 136, offset: ullong as 128, memHandle.memHandle: *const void as 120, memHandleType: int as 116, memOperationType: int as 112, subresourceType: int as 72, resourceType: int as 0 } }
c_type! { struct hipBatchMemOpNodeParams "23hipBatchMemOpNodeParams" [u64; 4] { ctx: *const void as 0, count: uint as 8, paramArray: *const void as 16, flags: uint as 24 } }
c_type! { struct hipChannelFormatDesc "20hipChannelFormatDesc" [u32; 5] { f: int as 16, w: int as 12, z: int as 8, y: int as 4, x: int as 0 } }
c_type! { struct hipDeviceProp_tR0000 "20hipDeviceProp_tR0000" [u64; 99] { pageableMemoryAccessUsesHostPageTables: int as 788, pageableMemoryAccess: int as 784, concurrentManagedAccess: int as 780, directManagedMemAccessFromHost: int as 776, managedMemory: int as 772, asicRevision: int as 768, isLargeBar: int as 764, cooperativeMultiDeviceUnmatchedSharedMem: int as 760, cooperativeMultiDeviceUnmatchedBlockDim: int as 756, cooperativeMultiDeviceUnmatchedGridDim: int as 752, cooperativeMultiDeviceUnmatchedFunc: int as 748, tccDriver: int as 744, ECCEnabled: int as 740, kernelExecTimeoutEnabled: int as 736, texturePitchAlignment: ulong as 728, textureAlignment: ulong as 720, memPitch: ulong as 712, hdpRegFlushCntl: *const void as 704, hdpMemFlushCntl: *const void as 696, maxTexture3D: [int; 3] as 680, maxTexture2D: [int; 2] as 672, maxTexture1D: int as 668, maxTexture1DLinear: int as 664, cooperativeMultiDeviceLaunch: int as 660, cooperativeLaunch: int as 656, integrated: int as 652, gcnArchName: [c_char; 256] as 396, gcnArch: int as 392, canMapHostMemory: int as 388, isMultiGpuBoard: int as 384, maxSharedMemoryPerMultiProcessor: ulong as 376, pciDeviceID: int as 372, pciBusID: int as 368, pciDomainID: int as 364, concurrentKernels: int as 360, arch: elided as 356, clockInstructionRate: int as 352, computeMode: int as 348, maxThreadsPerMultiProcessor: int as 344, l2CacheSize: int as 340, multiProcessorCount: int as 336, minor: int as 332, major: int as 328, totalConstMem: ulong as 320, memoryBusWidth: int as 316, memoryClockRate: int as 312, clockRate: int as 308, maxGridSize: [int; 3] as 296, maxThreadsDim: [int; 3] as 284, maxThreadsPerBlock: int as 280, warpSize: int as 276, regsPerBlock: int as 272, sharedMemPerBlock: ulong as 264, totalGlobalMem: ulong as 256, name: [c_char; 256] as 0 } }
c_type! { struct hipDeviceProp_tR0600 "20hipDeviceProp_tR0600" [u64; 184] { asicRevision: int as 1468, isLargeBar: int as 1464, cooperativeMultiDeviceUnmatchedSharedMem: int as 1460, cooperativeMultiDeviceUnmatchedBlockDim: int as 1456, cooperativeMultiDeviceUnmatchedGridDim: int as 1452, cooperativeMultiDeviceUnmatchedFunc: int as 1448, hdpRegFlushCntl: *const void as 1440, hdpMemFlushCntl: *const void as 1432, arch: elided as 1428, clockInstructionRate: int as 1424, maxSharedMemoryPerMultiProcessor: ulong as 1416, gcnArchName: [c_char; 256] as 1160, hipReserved: [int; 32] as 1032, reserved: zero as 0, unifiedFunctionPointers: int as 776, clusterLaunch: int as 772, ipcEventSupported: int as 768, deferredMappingHipArraySupported: int as 764, memoryPoolSupportedHandleTypes: uint as 760, gpuDirectRDMAWritesOrdering: int as 756, gpuDirectRDMAFlushWritesOptions: uint as 752, gpuDirectRDMASupported: int as 748, memoryPoolsSupported: int as 744, timelineSemaphoreInteropSupported: int as 740, hostRegisterReadOnlySupported: int as 736, sparseHipArraySupported: int as 732, hostRegisterSupported: int as 728, reservedSharedMemPerBlock: ulong as 720, accessPolicyMaxWindowSize: int as 716, maxBlocksPerMultiProcessor: int as 712, directManagedMemAccessFromHost: int as 708, pageableMemoryAccessUsesHostPageTables: int as 704, sharedMemPerBlockOptin: ulong as 696, cooperativeMultiDeviceLaunch: int as 692, cooperativeLaunch: int as 688, canUseHostPointerForRegisteredMem: int as 684, computePreemptionSupported: int as 680, concurrentManagedAccess: int as 676, pageableMemoryAccess: int as 672, singleToDoublePrecisionPerfRatio: int as 668, hostNativeAtomicSupported: int as 664, multiGpuBoardGroupID: int as 660, isMultiGpuBoard: int as 656, managedMemory: int as 652, regsPerMultiprocessor: int as 648, sharedMemPerMultiprocessor: ulong as 640, localL1CacheSupported: int as 636, globalL1CacheSupported: int as 632, streamPrioritiesSupported: int as 628, maxThreadsPerMultiProcessor: int as 624, persistingL2CacheMaxSize: int as 620, l2CacheSize: int as 616, memoryBusWidth: int as 612, memoryClockRate: int as 608, unifiedAddressing: int as 604, asyncEngineCount: int as 600, tccDriver: int as 596, pciDomainID: int as 592, pciDeviceID: int as 588, pciBusID: int as 584, ECCEnabled: int as 580, concurrentKernels: int as 576, surfaceAlignment: ulong as 568, maxSurfaceCubemapLayered: [int; 2] as 560, maxSurfaceCubemap: int as 556, maxSurface2DLayered: [int; 3] as 544, maxSurface1DLayered: [int; 2] as 536, maxSurface3D: [int; 3] as 524, maxSurface2D: [int; 2] as 516, maxSurface1D: int as 512, maxTextureCubemapLayered: [int; 2] as 504, maxTexture2DLayered: [int; 3] as 492, maxTexture1DLayered: [int; 2] as 484, maxTextureCubemap: int as 480, maxTexture3DAlt: [int; 3] as 468, maxTexture3D: [int; 3] as 456, maxTexture2DGather: [int; 2] as 448, maxTexture2DLinear: [int; 3] as 436, maxTexture2DMipmap: [int; 2] as 428, maxTexture2D: [int; 2] as 420, maxTexture1DLinear: int as 416, maxTexture1DMipmap: int as 412, maxTexture1D: int as 408, computeMode: int as 404, canMapHostMemory: int as 400, integrated: int as 396, kernelExecTimeoutEnabled: int as 392, multiProcessorCount: int as 388, deviceOverlap: int as 384, texturePitchAlignment: ulong as 376, textureAlignment: ulong as 368, minor: int as 364, major: int as 360, totalConstMem: ulong as 352, clockRate: int as 348, maxGridSize: [int; 3] as 336, maxThreadsDim: [int; 3] as 324, maxThreadsPerBlock: int as 320, memPitch: ulong as 312, warpSize: int as 308, regsPerBlock: int as 304, sharedMemPerBlock: ulong as 296, totalGlobalMem: ulong as 288, luidDeviceNodeMask: uint as 280, luid: [c_char; 8] as 272, uuid: elided as 256, name: [c_char; 256] as 0 } }
c_type! { struct hipExtent "9hipExtent" [u64; 3] { depth: ulong as 16, height: ulong as 8, width: ulong as 0 } }
c_type! { struct hipExternalMemoryBufferDesc "30hipExternalMemoryBufferDesc_st" [u64; 11] { reserved: zero as 0, flags: uint as 16, size: ullong as 8, offset: ullong as 0 } }
c_type! { struct hipExternalMemoryHandleDesc "30hipExternalMemoryHandleDesc_st" [u64; 13] { reserved: zero as 0, flags: uint as 32, size: ullong as 24, handle.fd: int as 8, type: int as 0 } }
c_type! { struct hipExternalMemoryMipmappedArrayDesc "38hipExternalMemoryMipmappedArrayDesc_st" [u64; 8] { numLevels: uint as 60, flags: uint as 56, extent: elided as 32, formatDesc: elided as 8, offset: ullong as 0 } }
c_type! { struct hipExternalSemaphoreHandleDesc "33hipExternalSemaphoreHandleDesc_st" [u64; 12] { reserved: zero as 0, flags: uint as 24, handle.fd: int as 8, type: int as 0 } }
c_type! { struct hipExternalSemaphoreSignalNodeParams "36hipExternalSemaphoreSignalNodeParams" [u64; 3] { numExtSems: uint as 16, paramsArray: *const void as 8, extSemArray: *const void as 0 } }
c_type! { struct hipExternalSemaphoreSignalParams "35hipExternalSemaphoreSignalParams_st" [u64; 18] { reserved: zero as 0, flags: uint as 72 } }
c_type! { struct hipExternalSemaphoreWaitNodeParams "34hipExternalSemaphoreWaitNodeParams" [u64; 3] { numExtSems: uint as 16, paramsArray: *const void as 8, extSemArray: *const void as 0 } }
c_type! { struct hipExternalSemaphoreWaitParams "33hipExternalSemaphoreWaitParams_st" [u64; 18] { reserved: zero as 0, flags: uint as 72 } }
c_type! { struct hipFuncAttributes "17hipFuncAttributes" [u64; 7] { sharedSizeBytes: ulong as 48, ptxVersion: int as 40, preferredShmemCarveout: int as 36, numRegs: int as 32, maxThreadsPerBlock: int as 28, maxDynamicSharedSizeBytes: int as 24, localSizeBytes: ulong as 16, constSizeBytes: ulong as 8, cacheModeCA: int as 4, binaryVersion: int as 0 } }
c_type! { struct hipFunctionLaunchParams "25hipFunctionLaunchParams_t" [u64; 7] { hStream: *const void as 40, sharedMemBytes: uint as 32, blockDimZ: uint as 28, blockDimY: uint as 24, blockDimX: uint as 20, gridDimZ: uint as 16, gridDimY: uint as 12, gridDimX: uint as 8, function: *const void as 0 } }
c_type! { struct hipGraphEdgeData "16hipGraphEdgeData" [u8; 8] { from_port: uchar as 0, to_port: uchar as 6, type: uchar as 7 } }
c_type! { struct hipGraphInstantiateParams "25hipGraphInstantiateParams" [u64; 4] { errNode_out: *const void as 0, flags: ullong as 8, result_out: hipGraphInstantiateResult as 16, uploadStream: *const void as 24 } }
c_type! { struct hipGraphNodeParams "18hipGraphNodeParams" [u64; 32] { type: hipGraphNodeType as 0 } }
c_type! { struct hipHostNodeParams "17hipHostNodeParams" [u64; 2] { fn: *const void as 0 } }
c_type! { struct hipIpcEventHandle_t "20hipIpcEventHandle_st" [u8; 64] { reserved: zero as 0 } }
c_type! { struct hipIpcMemHandle_t "18hipIpcMemHandle_st" [u8; 64] { reserved: zero as 0 } }
c_type! { struct hipKernelNodeParams "19hipKernelNodeParams" [u64; 8] { sharedMemBytes: uint as 56, gridDim: elided as 32, blockDim: elided as 0 } }
c_type! { struct hipLaunchAttributeValue "23hipLaunchAttributeValue" [u64; 8] { cooperative: int as 0, accessPolicyWindow: elided as 0 } }
c_type! { struct hipLaunchConfig_t "18hipLaunchConfig_st" [u64; 7] { gridDim: dim3 as 0, blockDim: dim3 as 12, dynamicSmemBytes: ulong as 24, stream: *const void as 32, attrs: *const void as 40, numAttrs: uint as 48 } }
c_type! { struct hipLaunchParams "17hipLaunchParams_t" [u64; 7] { stream: *const void as 48, sharedMem: ulong as 40, blockDim: elided as 20, gridDim: elided as 8 } }
c_type! { struct hipMemAccessDesc "16hipMemAccessDesc" [u32; 3] { flags: int as 8, location: elided as 0 } }
c_type! { struct hipMemAllocationProp "20hipMemAllocationProp" [u64; 4] { location: elided as 8, requestedHandleType: int as 4, type: int as 0 } }
c_type! { struct hipMemAllocNodeParams "21hipMemAllocNodeParams" [u64; 15] { bytesize: ulong as 104, accessDescCount: ulong as 96, accessDescs: *const void as 88, poolProps: elided as 0 } }
c_type! { struct hipMemcpy3DBatchOp "18hipMemcpy3DBatchOp" [u64; 14] { src: elided as 0, dst: elided as 40, extent: elided as 80, srcAccessOrder: int as 104, flags: uint as 108 } }
c_type! { struct hipMemcpy3DParms "16hipMemcpy3DParms" [u64; 20] { kind: int as 152, extent: elided as 128, dstPtr: elided as 96, dstPos: elided as 72, dstArray: *const void as 64, srcPtr: elided as 32, srcPos: elided as 8, srcArray: *const void as 0 } }
c_type! { struct hipMemcpy3DPeerParms "20hipMemcpy3DPeerParms" [u64; 21] { srcArray: *const void as 0, srcPos: elided as 8, srcPtr: elided as 32, srcDevice: int as 64, dstArray: *const void as 72, dstPos: elided as 80, dstPtr: elided as 104, dstDevice: int as 136, extent: elided as 144 } }
c_type! { struct hipMemcpyAttributes "19hipMemcpyAttributes" [u32; 6] { srcAccessOrder: int as 0, srcLocHint: elided as 4, dstLocHint: elided as 12, flags: uint as 20 } }
c_type! { struct hipMemLocation "14hipMemLocation" [u32; 2] { type: hipMemLocationType as 0, id: int as 4 } }
c_type! { struct hipMemPoolProps "15hipMemPoolProps" [u64; 11] { reserved: zero as 0, location: elided as 8, handleTypes: int as 4, allocType: int as 0 } }
c_type! { struct hipMemPoolPtrExportData "23hipMemPoolPtrExportData" [u8; 64] { reserved: zero as 0 } }
c_type! { struct hipMemsetParams "15hipMemsetParams" [u64; 6] { width: ulong as 40, value: uint as 32, pitch: ulong as 24, height: ulong as 16, elementSize: uint as 8 } }
c_type! { struct hipMipmappedArray "17hipMipmappedArray" [u64; 8] { num_channels: uint as 60, format: int as 56, flags: uint as 52, max_mipmap_level: uint as 48, min_mipmap_level: uint as 44, depth: uint as 40, height: uint as 36, width: uint as 32, type: uint as 28, desc: elided as 8 } }
c_type! { struct hipPitchedPtr "13hipPitchedPtr" [u64; 4] { ysize: ulong as 24, xsize: ulong as 16, pitch: ulong as 8 } }
c_type! { struct hipPointerAttribute_t "21hipPointerAttribute_t" [u64; 4] { allocationFlags: uint as 28, isManaged: int as 24, device: int as 4, type: int as 0 } }
c_type! { struct hipResourceDesc "15hipResourceDesc" [u64; 8] { resType: int as 0 } }
c_type! { struct hipResourceViewDesc = "struct hipResourceViewDesc" "19hipResourceViewDesc" [u64; 6] { lastLayer: uint as 44, firstLayer: uint as 40, lastMipmapLevel: uint as 36, firstMipmapLevel: uint as 32, depth: ulong as 24, height: ulong as 16, width: ulong as 8, format: int as 0 } }
c_type! { struct hipStreamBatchMemOpParams "31hipStreamBatchMemOpParams_union" [u64; 6] { operation: hipStreamBatchMemOpType as 0, waitValueOperation: hipStreamBatchMemOpType as 0, waitValueAddress: *const void as 8, waitValueValue: uint as 16, waitValueValue64: ulong as 16, waitValueFlags: uint as 24, writeValueOperation: hipStreamBatchMemOpType as 0, writeValueAddress: *const void as 8, writeValueValue: uint as 16, writeValueValue64: ulong as 16, writeValueFlags: uint as 24, flushRemoteWritesOperation: hipStreamBatchMemOpType as 0, flushRemoteWritesFlags: uint as 4, memoryBarrierOperation: hipStreamBatchMemOpType as 0, memoryBarrierFlags: uint as 4 } }
c_type! { struct hipTextureDesc "14hipTextureDesc" [u32; 16] { maxMipmapLevelClamp: float as 60, minMipmapLevelClamp: float as 56, mipmapLevelBias: float as 52, mipmapFilterMode: int as 48, maxAnisotropy: uint as 44, normalizedCoords: int as 40, borderColor: [float; 4] as 24, sRGB: int as 20, readMode: int as 16, filterMode: int as 12 } }
c_type! { struct hipUUID "9hipUUID_t" [u8; 16] { bytes: [c_char; 16] as 0 } }
c_type! { struct rocprofiler_dim3_t "18rocprofiler_dim3_t" [u32; 3] { z: uint as 8, y: uint as 4, x: uint as 0 } }
c_type! { struct textureReference "16textureReference" [u64; 11] { format: int as 84, numChannels: int as 80, textureObject: *const void as 72, maxMipmapLevelClamp: float as 64, minMipmapLevelClamp: float as 60, mipmapLevelBias: float as 56, mipmapFilterMode: int as 52, maxAnisotropy: uint as 48, sRGB: int as 44, channelDesc: elided as 24, filterMode: int as 8, readMode: int as 4, normalized: int as 0 } }
c_type! { struct uint3 "15HIP_vector_typeIjLj3EE" [u32; 3] { z: uint as 8, y: uint as 4, x: uint as 0 } }
