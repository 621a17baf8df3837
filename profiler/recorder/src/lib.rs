//! The SDK tool that writes recordings.
