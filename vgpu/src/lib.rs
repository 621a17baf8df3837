//! A preloaded stand-in for the AMD kernel driver.
