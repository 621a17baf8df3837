//! One call of any runtime, as tools see it.

use rocscope_abi::functions::{self as lists, Function, FunctionList, TableId, Target};
use rocscope_sdk_core::{Audience, Domain, Operation, TracedCall};

#[inline(always)]
pub const fn domain(table: TableId) -> Domain {
    match table {
        TableId::HipCompiler => Domain::HipCompilerApi,
        TableId::HipRuntime => Domain::HipRuntimeApi,
        TableId::HsaCore => Domain::HsaCoreApi,
        TableId::HsaAmdExt => Domain::HsaAmdExtApi,
        TableId::HsaImageExt => Domain::HsaImageExtApi,
        TableId::HsaFinalizeExt => Domain::HsaFinalizeExtApi,
        TableId::Rccl => Domain::RcclApi,
        TableId::RocDecode => Domain::RocdecodeApi,
        TableId::RocJpeg => Domain::RocjpegApi,
    }
}

pub const fn list(table: TableId) -> &'static FunctionList {
    match table {
        TableId::HipCompiler => &lists::hip_compiler::TABLE,
        TableId::HipRuntime => &lists::hip_runtime::TABLE,
        TableId::HsaCore => &lists::hsa_core::TABLE,
        TableId::HsaAmdExt => &lists::hsa_amd_ext::TABLE,
        TableId::HsaImageExt => &lists::hsa_image_ext::TABLE,
        TableId::HsaFinalizeExt => &lists::hsa_finalize_ext::TABLE,
        TableId::Rccl => &lists::rccl::TABLE,
        TableId::RocDecode => &lists::rocdecode::TABLE,
        TableId::RocJpeg => &lists::rocjpeg::TABLE,
    }
}

pub fn table_of(wanted: Domain) -> Option<TableId> {
    TableId::ALL
        .into_iter()
        .find(|&table| domain(table) == wanted)
}

pub fn function(domain: Domain, operation: Operation) -> Option<&'static Function> {
    list(table_of(domain)?).operations().get(operation as usize)
}

pub fn function_of(target: Target) -> Option<&'static Function> {
    list(target.table).functions.get(usize::from(target.id))
}

/// Whether any context, started or not, traces any of the domain's operations.
pub fn is_subscribed(domain: Domain) -> bool {
    Audience::is_any_configured(domain)
}

#[inline(always)]
pub fn audience(target: Target) -> Audience {
    // With a branch for the usual table, its loads need not wait for a look-up.
    match target.table {
        TableId::HipRuntime => Audience::of(Domain::HipRuntimeApi, target.id.into()),
        table => {
            std::hint::cold_path();
            Audience::of(domain(table), target.id.into())
        }
    }
}

/// The layout of every `rocprofiler_callback_tracing_*_api_data_t`.
#[repr(C)]
pub struct Payload<Arguments, Returned> {
    size: u64,
    pub arguments: Arguments,
    pub result: Returned,
}

impl<Arguments: Default, Returned: Default> Default for Payload<Arguments, Returned> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            size: size_of::<Self>() as u64,
            arguments: Arguments::default(),
            result: Returned::default(),
        }
    }
}

/// A call, given its runtime's two unions. Fill in the arguments, `enter`, make the call, store its
/// result and `exit`.
pub struct ApiCall<Arguments, Returned> {
    target: Target,
    call: TracedCall,
    payload: Payload<Arguments, Returned>,
}

impl<Arguments: Default, Returned: Default> ApiCall<Arguments, Returned> {
    #[inline(always)]
    pub fn new(target: Target) -> Self {
        Self {
            target,
            call: TracedCall::default(),
            payload: Payload::default(),
        }
    }

    /// Makes a closed call as good as new.
    #[inline(always)]
    pub fn renew(&mut self, target: Target) {
        (self.target, self.payload) = (target, Payload::default());
    }

    #[inline(always)]
    pub fn payload(&self) -> &Payload<Arguments, Returned> {
        &self.payload
    }

    #[inline(always)]
    pub fn arguments(&mut self) -> &mut Arguments {
        &mut self.payload.arguments
    }

    #[inline(always)]
    pub fn result(&mut self) -> &mut Returned {
        &mut self.payload.result
    }

    /// Whether anybody will see the result.
    #[inline(always)]
    pub fn shows_result(&self) -> bool {
        self.call.wants_callback() || self.call.wants_extended_record()
    }

    #[inline(always)]
    pub fn enter(&mut self) {
        let audience = audience(self.target);
        if !audience.is_empty() {
            let operation = self.target.id.into();
            self.call.enter(audience, operation, &mut self.payload);
        }
    }

    /// `keep_strings` runs if a record will outlast the strings among the arguments.
    #[inline(always)]
    pub fn exit(&mut self, keep_strings: impl FnOnce(&mut Arguments)) {
        self.call.exit_without_record(&mut self.payload);
        if self.call.wants_extended_record() {
            keep_strings(&mut self.payload.arguments);
        }
        self.call.record_call(&self.payload);
    }

    /// Ends the call's id before the value is dropped.
    #[inline(always)]
    pub fn close(&mut self) {
        self.call.close();
    }
}
