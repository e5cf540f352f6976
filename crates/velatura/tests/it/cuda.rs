//! CUDA against the CPU.
