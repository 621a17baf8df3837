//! The domains, and which operations each has.

#![forbid(unsafe_code)]

use std::ops::Range;

use rocscope_abi::roctracer::*;
use rocscope_abi::roctx::ROCTX_API_ID_NUMBER;

use crate::error::{self, Result};

/// Leaves room for the functions of HIP releases to come, which are traced without being known.
pub const MAX_OPERATIONS: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum ActivityDomain {
    HsaApi = ACTIVITY_DOMAIN_HSA_API,
    HsaOps = ACTIVITY_DOMAIN_HSA_OPS,
    HipOps = ACTIVITY_DOMAIN_HIP_OPS,
    HipApi = ACTIVITY_DOMAIN_HIP_API,
    ExtApi = ACTIVITY_DOMAIN_EXT_API,
    Roctx = ACTIVITY_DOMAIN_ROCTX,
    HsaEvt = ACTIVITY_DOMAIN_HSA_EVT,
}

use ActivityDomain::*;

impl ActivityDomain {
    pub const ALL: [Self; 7] = [HsaApi, HsaOps, HipOps, HipApi, ExtApi, Roctx, HsaEvt];

    pub fn from_id(id: u32) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|&domain| domain as u32 == id);
        known.ok_or_else(|| {
            error::fail(
                ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID,
                format_args!("invalid domain ID {id}"),
            )
        })
    }

    pub fn operations(self) -> Range<u32> {
        0..match self {
            HsaApi => HSA_API_ID_NUMBER,
            HsaOps => HSA_OP_ID_NUMBER,
            HipOps => HIP_OP_ID_NUMBER,
            HipApi => MAX_OPERATIONS,
            ExtApi => 0,
            Roctx => ROCTX_API_ID_NUMBER as u32,
            HsaEvt => HSA_EVT_ID_NUMBER,
        }
    }

    pub fn has_callbacks(self) -> bool {
        matches!(self, HsaApi | HipApi | Roctx | HsaEvt)
    }

    pub fn has_activity(self) -> bool {
        matches!(self, HsaApi | HipApi | HsaOps | HipOps)
    }
}

/// The operations that one call enables or disables.
#[derive(Clone)]
pub struct Selection {
    pub domain: ActivityDomain,
    pub operations: Range<u32>,
}

impl Selection {
    pub fn whole(domain: u32) -> Result<Self> {
        let domain = ActivityDomain::from_id(domain)?;
        Ok(Self {
            domain,
            operations: domain.operations(),
        })
    }
}
