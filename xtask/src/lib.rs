//! The build driver.
