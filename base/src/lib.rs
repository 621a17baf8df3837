//! Clock, locks and record buffers for code that runs inside another program.
