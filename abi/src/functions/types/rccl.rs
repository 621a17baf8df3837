//! RCCL's types.

use super::*;

c_type! { typedef mscclAlgoHandle_t = int }

c_type! { handle ncclComm_t "PK8ncclComm" }
c_type! { handle ncclWindow_t "P10ncclWindow" }

c_type! { enum ncclDataType_t "14ncclDataType_t" }
c_type! { enum ncclRedOp_t "11ncclRedOp_t" }
c_type! { enum ncclResult_t "12ncclResult_t" }
c_type! { enum ncclScalarResidence_t "21ncclScalarResidence_t" }

c_type! { struct ncclConfig_t "17ncclConfig_v21700" [u64; 6] { size: ulong as 0, magic: uint as 8, version: uint as 12, blocking: int as 16 } }
c_type! { struct ncclUniqueId "12ncclUniqueId" [u8; 128] { internal: [c_char; 128] as 0 } }
