//! CPU references and proptest strategies for GPU primitives.
