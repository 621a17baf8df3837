//! How to get from a frame to its caller, boiled down from x86-64's call frame information.

use std::slice;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EndianSlice, NativeEndian, Operation, Register,
    RegisterRule, UnwindContext, UnwindExpression, UnwindSection, X86_64,
};
use rocscope_lean::objects::Object;

use crate::machine::{Registers, StackMemory};

const WORD: i32 = 8;

#[derive(Clone, Copy)]
enum Base {
    /// The canonical frame address, which is the caller's stack pointer.
    Cfa,
    Sp,
    Bp,
}

#[derive(Clone, Copy)]
struct Place(Base, i32);

impl Place {
    fn new(register: Register, offset: i64) -> Option<Self> {
        let base = match register {
            X86_64::RSP => Base::Sp,
            X86_64::RBP => Base::Bp,
            _ => return None,
        };
        Some(Self(base, offset.try_into().ok()?))
    }

    #[inline(always)]
    fn address(self, registers: Registers, cfa: usize) -> usize {
        let base = match self.0 {
            Base::Cfa => cfa,
            Base::Sp => registers.sp,
            Base::Bp => registers.bp,
        };
        base.wrapping_add_signed(self.1 as isize)
    }
}

/// What nearly every [`Rule`] comes to: the return address lies just below the CFA.
#[derive(Clone, Copy)]
pub struct PlainRule {
    is_from_bp: bool,
    saves_bp: bool,
    /// From the register to the return address.
    return_address: i32,
    /// From there to the caller's frame pointer, or 0.
    bp: i32,
}

impl PlainRule {
    /// The same as [`Rule::apply`], or `None` where that has more to check.
    #[inline(always)]
    pub fn apply(&self, registers: Registers, memory: &StackMemory) -> Option<Registers> {
        let base = if self.is_from_bp {
            registers.bp
        } else {
            registers.sp
        };
        let place = base.wrapping_add_signed(self.return_address as isize);
        let [bp, pc] = memory.read_both(place.wrapping_add_signed(self.bp as isize), place)?;
        (place >= registers.sp).then_some(Registers {
            pc,
            sp: place + WORD as usize,
            bp: if self.saves_bp { bp } else { registers.bp },
        })
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    cfa: Place,
    /// The CFA is stored there, as in a function that realigns its stack.
    is_cfa_indirect: bool,
    /// `None` in a thread's first function.
    return_address: Option<Place>,
    /// `None` if the function leaves it alone.
    bp: Option<Place>,
    is_signal_frame: bool,
}

impl Rule {
    /// `None` if `object` has none for the instruction at `address`, or one that needs other registers.
    pub fn find(object: &Object, address: usize) -> Option<Self> {
        // Only the segment that holds a section says where it ends at the latest.
        let bytes_from = |start: usize| {
            let length = object.segment_with(start)?.end - start;
            // SAFETY: a segment with unwind tables is readable while the loader shows us its object.
            Some(unsafe { slice::from_raw_parts(start as *const u8, length) })
        };
        Self::parse(object.unwind_index()?, address as u64, bytes_from)
    }

    /// `index` is the address of `.eh_frame_hdr`, and `bytes_from` gives what lies at an address.
    pub fn parse<'a>(
        index: usize,
        address: u64,
        bytes_from: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Option<Self> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(index as u64);
        let index = EhFrameHdr::new(bytes_from(index)?, NativeEndian);
        let index = index.parse(&bases, 8).ok()?;
        let start = index.eh_frame_ptr().direct().ok()?;
        let section = EhFrame::new(bytes_from(start as usize)?, NativeEndian);
        let (bases, mut context) = (bases.set_eh_frame(start), UnwindContext::new());
        let entry = (index.table()?)
            .fde_for_address(&section, &bases, address, EhFrame::cie_from_offset)
            .ok()?;
        let row = entry.unwind_info_for_address(&section, &bases, &mut context, address);
        let row = row.ok()?;

        let evaluate = |expression| simplify(expression, &section, entry.cie().encoding());
        let saved = |register| match row.register(register) {
            RegisterRule::Undefined | RegisterRule::SameValue => Some(None),
            RegisterRule::Offset(offset) => Some(Some(Place(Base::Cfa, offset.try_into().ok()?))),
            RegisterRule::Expression(expression) => {
                let (place, is_indirect) = evaluate(expression)?;
                (!is_indirect).then_some(Some(place))
            }
            _ => None,
        };
        let (cfa, is_cfa_indirect) = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                (Place::new(register, offset)?, false)
            }
            CfaRule::Expression(expression) => evaluate(expression)?,
        };
        Some(Self {
            cfa,
            is_cfa_indirect,
            return_address: saved(X86_64::RA)?,
            bp: saved(X86_64::RBP)?,
            is_signal_frame: entry.is_signal_trampoline(),
        })
    }

    pub fn to_plain(self) -> Option<PlainRule> {
        let below_return_address = |place| match place {
            Place(Base::Cfa, offset) => offset.checked_add(WORD),
            Place(Base::Sp | Base::Bp, _) => None,
        };
        let is_plain = !self.is_cfa_indirect
            && !self.is_signal_frame
            && below_return_address(self.return_address?)? == 0;
        is_plain.then_some(PlainRule {
            is_from_bp: matches!(self.cfa.0, Base::Bp),
            saves_bp: self.bp.is_some(),
            return_address: self.cfa.1.checked_sub(WORD)?,
            bp: self.bp.map_or(Some(0), below_return_address)?,
        })
    }

    /// The caller's registers, whose `pc` is 0 if there is no caller. `None` if the stack makes no sense.
    #[inline(never)]
    pub fn apply(&self, registers: Registers, memory: &StackMemory) -> Option<Registers> {
        let Some(return_address) = self.return_address else {
            return Some(Registers { pc: 0, ..registers });
        };
        let mut cfa = self.cfa.address(registers, 0);
        if self.is_cfa_indirect {
            cfa = memory.read(cfa)?;
        }
        // A signal handler may have a stack of its own.
        if cfa <= registers.sp && !self.is_signal_frame {
            return None;
        }
        let read = |place: Place| memory.read(place.address(registers, cfa));
        Some(Registers {
            // A signal returns to the instruction in question, and not past it.
            pc: read(return_address)?.wrapping_add(self.is_signal_frame.into()),
            sp: cfa,
            bp: self.bp.map_or(Some(registers.bp), read)?,
        })
    }
}

/// Takes a register plus an offset, and says whether a load follows. Compilers and glibc need no more
/// at a call.
fn simplify(
    expression: UnwindExpression<usize>,
    section: &EhFrame<EndianSlice<NativeEndian>>,
    encoding: gimli::Encoding,
) -> Option<(Place, bool)> {
    let mut operations = expression.get(section).ok()?.operations(encoding);
    let Operation::RegisterOffset {
        register, offset, ..
    } = operations.next().ok()??
    else {
        return None;
    };
    let is_indirect = match (operations.next().ok()?, operations.next().ok()?) {
        (None, _) => false,
        (Some(Operation::Deref { size: 8, .. }), None) => true,
        _ => return None,
    };
    Some((Place::new(register, offset)?, is_indirect))
}
